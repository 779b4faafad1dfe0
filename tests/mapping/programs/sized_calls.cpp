// Usage: sized_calls threads|serial
//
// Makes 10,000 draws and dispatches with the sizes 1 to 10,000, each once, so that a packet shows which call
// wrote it. Four recorders take their command buffers through every way of being reset. Memory starts out
// dirty.

#include <array>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "sample.hpp"

namespace {

constexpr std::uint32_t kRecorders = 4;
constexpr std::uint32_t kCallsEach = 2500;
/// Enough to outgrow the first IB.
constexpr std::uint32_t kLongRun = 1800;
constexpr std::uint32_t kShortRun = 100;

struct Scene {
  sample::Context vk{"sized_calls"};
  sample::Buffer values = vk.buffer(sample::kGroupSize, "values");
  sample::Pipeline add = vk.add_pipeline();
  VkDescriptorSet set = vk.descriptor_set(add, {values, values, values});
  VkRenderPass pass = vk.clearing_pass(VK_FORMAT_R8G8B8A8_UNORM);
  VkFramebuffer framebuffer = vk.framebuffer(
      pass, {vk.image(VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, "target").view});
  std::array<sample::Pipeline, 2> pipelines{vk.graphics_pipeline(pass, 0, "even"),
                                            vk.graphics_pipeline(pass, 0, "odd")};
  std::mutex queue_mutex;
};

/// Recorders 0 and 1 draw, 2 dispatches on the graphics queue, and 3 on the compute queue.
class Recorder {
 public:
  Recorder(Scene& scene, std::uint32_t number)
      : scene_(scene),
        queue_(number == 3 ? scene.vk.compute : scene.vk.graphics),
        pool_(scene.vk.command_pool(queue_.family)),
        draws_(number < 2),
        size_(number * kCallsEach) {}

  void run() {
    VkCommandBuffer first = allocate<1>()[0];
    submit({record(first, kLongRun)});
    submit({record(first, kShortRun)});  // vkBeginCommandBuffer resets it.

    vkResetCommandBuffer(first, 0);
    submit({record(first, kShortRun)});

    begin(first);  // This recording is dropped before its end.
    dispatch_setup(first);
    vkCmdDispatch(first, 77777, 1, 1);
    vkResetCommandPool(scene_.vk.device, pool_, 0);
    vkResetCommandPool(scene_.vk.device, pool_, 0);
    submit({record(first, kShortRun)});

    vkFreeCommandBuffers(scene_.vk.device, pool_, 1, &first);
    const auto three = allocate<3>();  // One is recycled and two are new.
    submit({record(three[2], kShortRun), record(three[0], kShortRun), record(three[1], kShortRun)});

    vkFreeCommandBuffers(scene_.vk.device, pool_, 3, three.data());
    vkTrimCommandPool(scene_.vk.device, pool_, 0);
    if (queue_.handle != scene_.vk.graphics.handle) return submit({record(allocate<1>()[0], kShortRun)});
    VkCommandBuffer secondary = allocate<1>(VK_COMMAND_BUFFER_LEVEL_SECONDARY)[0];
    begin(secondary);
    dispatch(secondary, kShortRun);
    vkEndCommandBuffer(secondary);
    VkCommandBuffer primary = allocate<1>()[0];
    begin(primary);
    vkCmdExecuteCommands(primary, 1, &secondary);
    vkEndCommandBuffer(primary);
    submit({primary});
  }

 private:
  template <std::uint32_t N>
  std::array<VkCommandBuffer, N> allocate(VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY) {
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                           level, N};
    std::array<VkCommandBuffer, N> buffers{};
    sample::check(vkAllocateCommandBuffers(scene_.vk.device, &info, buffers.data()),
                  "vkAllocateCommandBuffers");
    return buffers;
  }

  static void begin(VkCommandBuffer commands) {
    const VkCommandBufferInheritanceInfo inheritance{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0,
                                        &inheritance};
    sample::check(vkBeginCommandBuffer(commands, &info), "vkBeginCommandBuffer");
  }

  VkCommandBuffer record(VkCommandBuffer commands, std::uint32_t count) {
    begin(commands);
    draws_ ? draw(commands, count) : dispatch(commands, count);
    sample::check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
    return commands;
  }

  void dispatch_setup(VkCommandBuffer commands) const {
    vkCmdBindPipeline(commands, scene_.add.bind_point, scene_.add.handle);
    vkCmdBindDescriptorSets(commands, scene_.add.bind_point, scene_.add.layout, 0, 1, &scene_.set, 0,
                            nullptr);
  }

  void dispatch(VkCommandBuffer commands, std::uint32_t count) {
    for (std::uint32_t i = 0; i < count; ++i) {
      dispatch_setup(commands);
      ++size_;
      vkCmdPushConstants(commands, scene_.add.layout, VK_SHADER_STAGE_ALL, 0, sizeof size_, &size_);
      if (i % 50 == 1) vkCmdDispatch(commands, 0, 1, 1);
      vkCmdDispatch(commands, size_, 1, 1);
      if (i % 2 == 0) sample::release_to_host(commands);
    }
  }

  void draw(VkCommandBuffer commands, std::uint32_t count) {
    const VkClearValue grey{{{0.25F, 0.5F, 0.5F, 1}}};
    const VkRenderPassBeginInfo info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                     .renderPass = scene_.pass,
                                     .framebuffer = scene_.framebuffer,
                                     .renderArea = {{}, {64, 64}},
                                     .clearValueCount = 1,
                                     .pClearValues = &grey};
    vkCmdBeginRenderPass(commands, &info, VK_SUBPASS_CONTENTS_INLINE);
    for (std::uint32_t i = 0; i < count; ++i) {
      if (i % 8 == 0)
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, scene_.pipelines[i / 8 % 2].handle);
      if (i % 50 == 1) vkCmdDraw(commands, 0, 1, 0, 0);
      vkCmdDraw(commands, ++size_, 1 + i % 2, i, 0);
    }
    vkCmdEndRenderPass(commands);
  }

  void submit(const std::vector<VkCommandBuffer>& buffers) {
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = static_cast<std::uint32_t>(buffers.size()),
                            .pCommandBuffers = buffers.data()};
    const std::scoped_lock lock{scene_.queue_mutex};
    sample::check(vkQueueSubmit(queue_.handle, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
    sample::check(vkQueueWaitIdle(queue_.handle), "vkQueueWaitIdle");
  }

  Scene& scene_;
  sample::Queue queue_;
  VkCommandPool pool_;
  bool draws_;
  std::uint32_t size_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  Scene scene;
  std::vector<Recorder> recorders;
  recorders.reserve(kRecorders);
  for (std::uint32_t number = 0; number < kRecorders; ++number) recorders.emplace_back(scene, number);
  std::vector<std::jthread> threads;
  for (Recorder& recorder : recorders) {
    if (std::string_view{argv[1]} == "threads") {
      threads.emplace_back([&recorder] { recorder.run(); });
    } else {
      recorder.run();
    }
  }
}
