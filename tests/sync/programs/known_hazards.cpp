// Pairs of dispatches and copies with known hazards, each on buffers that have the name of its case.

#include <cstdint>
#include <functional>

#include "sample.hpp"
#include "tile.comp.h"

namespace {

constexpr std::uint32_t kCount = 1024;

enum class Wait : std::uint8_t { None, OnQueue, PollTimeline, PollFence };

class Cases {
 public:
  void within_a_command_buffer() {
    run([&] {
      const sample::Buffer data = buffer("stages only");
      add(data, output());
      vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                           VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, nullptr, 0, nullptr, 0, nullptr);
      add(input_, data);
    });
    for (const bool has_wait : {true, false}) {
      run([&] {
        const sample::Buffer data = buffer(has_wait ? "no accesses" : "wrong stage");
        add(input_, data);
        barrier(has_wait ? VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT : VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
                !has_wait);
        add(data, output());
      });
    }
    for (const std::uint32_t second : {0U, kCount / 2}) {
      run([&] {
        const sample::Buffer data = buffer(second == 0 ? "one tile twice" : "two tiles");
        VkDescriptorSet set = vk_.descriptor_set(tile_, {input_, data});
        for (const std::uint32_t first : {0U, second}) sample::record_add(commands_, tile_, set, first + 1);
      });
    }
    run([&] {
      const sample::Buffer data = buffer("halves");
      vkCmdFillBuffer(commands_, data.handle, 0, kCount * 2, 0);
      const VkBufferCopy upper{kCount * 2, 0, kCount * 2};
      vkCmdCopyBuffer(commands_, data.handle, output().handle, 1, &upper);
    });
  }

  void between_submissions() {
    pair("no wait", vk_.graphics, Wait::None);
    pair("other queue", vk_.compute, Wait::None);
    pair("semaphore", vk_.compute, Wait::OnQueue);
    pair("polled timeline", vk_.compute, Wait::PollTimeline);
    pair("polled fence", vk_.compute, Wait::PollFence);
    const sample::Buffer data = buffer("fence");
    run([&] { add(input_, data); });
    run([&] { add(data, output()); });
  }

 private:
  sample::Buffer buffer(const char* name) { return vk_.buffer(kCount, name); }
  sample::Buffer output() { return buffer("output"); }

  void add(const sample::Buffer& from, const sample::Buffer& to) {
    sample::record_add(commands_, add_, vk_.descriptor_set(add_, {from, from, to}), kCount);
  }

  void barrier(VkPipelineStageFlags source, bool has_accesses) {
    VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER};
    if (has_accesses) {
      memory.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT;
      memory.dstAccessMask = VK_ACCESS_SHADER_READ_BIT;
    }
    vkCmdPipelineBarrier(commands_, source, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &memory, 0, nullptr,
                         0, nullptr);
  }

  void run(const std::function<void()>& record) {
    commands_ = vk_.begin(vk_.graphics.pool);
    record();
    vk_.run(vk_.graphics, commands_);
  }

  /// The graphics queue writes the buffer, and then `reader` reads it.
  void pair(const char* name, const sample::Queue& reader, Wait wait) {
    const VkFenceCreateInfo fence_info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    sample::check(vkCreateFence(vk_.device, &fence_info, nullptr, &fence), "vkCreateFence");
    vk_.own(vkDestroyFence, fence);
    const sample::Buffer data = buffer(name);
    const VkSemaphoreSubmitInfo point{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                                      .semaphore = vk_.timeline_semaphore(name),
                                      .value = 1,
                                      .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    for (const bool is_reader : {false, true}) {
      const sample::Queue& queue = is_reader ? reader : vk_.graphics;
      commands_ = vk_.begin(queue.pool);
      add(is_reader ? data : input_, is_reader ? output() : data);
      sample::check(vkEndCommandBuffer(commands_), "vkEndCommandBuffer");
      const VkCommandBufferSubmitInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                                               commands_};
      const VkSubmitInfo2 submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                                 .waitSemaphoreInfoCount = is_reader && wait == Wait::OnQueue ? 1U : 0U,
                                 .pWaitSemaphoreInfos = &point,
                                 .commandBufferInfoCount = 1,
                                 .pCommandBufferInfos = &commands,
                                 .signalSemaphoreInfoCount = is_reader ? 0U : 1U,
                                 .pSignalSemaphoreInfos = &point};
      sample::check(vkQueueSubmit2(queue.handle, 1, &submit, is_reader ? VK_NULL_HANDLE : fence),
                    "vkQueueSubmit2");
      // The virtual device has finished by the time that a submit returns, so one poll is enough.
      std::uint64_t value = 0;
      if (wait == Wait::PollTimeline) vkGetSemaphoreCounterValue(vk_.device, point.semaphore, &value);
      if (wait == Wait::PollFence) sample::check(vkGetFenceStatus(vk_.device, fence), "vkGetFenceStatus");
    }
    sample::check(vkDeviceWaitIdle(vk_.device), "vkDeviceWaitIdle");
  }

  sample::Context vk_{"known_hazards"};
  sample::Buffer input_ = buffer("input");
  sample::Pipeline add_ = vk_.add_pipeline();
  sample::Pipeline tile_ = vk_.compute_pipeline(
      tile_comp, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER}, "tile");
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

}  // namespace

int main() {
  Cases cases;
  cases.within_a_command_buffer();
  cases.between_submissions();
}
