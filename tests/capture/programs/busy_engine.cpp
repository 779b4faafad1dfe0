// Usage: busy_engine ROUNDS THREADS [PAUSE_MS]
//
// Behaves like an engine that runs for hours. In each round a thread makes a buffer, a pipeline, a fence and
// a command buffer, submits once, and destroys them. The submission has a dispatch of (7, 8, 9) and a
// barrier, which were recorded at the start, and then one of (round + 1, thread + 1, 1). After the
// submission, the thread prints its number and the round.

#include <chrono>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>

#include "add.comp.h"
#include "sample.hpp"

namespace {

using sample::check;

/// What lives for one round.
class Transients {
 public:
  Transients(VkDevice device, VkPipelineLayout layout, std::uint32_t round) : device_(device) {
    const VkBufferCreateInfo buffer_info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                         .size = VkDeviceSize{4096} * (1 + round % 61),
                                         .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    check(vkCreateBuffer(device, &buffer_info, nullptr, &buffer), "vkCreateBuffer");
    const VkMemoryAllocateInfo memory_info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .allocationSize = buffer_info.size};
    check(vkAllocateMemory(device, &memory_info, nullptr, &memory_), "vkAllocateMemory");
    check(vkBindBufferMemory(device, buffer, memory_, 0), "vkBindBufferMemory");

    const VkShaderModuleCreateInfo module_info{
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof add_comp, .pCode = add_comp};
    VkShaderModule module;
    check(vkCreateShaderModule(device, &module_info, nullptr, &module), "vkCreateShaderModule");
    const VkComputePipelineCreateInfo pipeline_info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main"},
        .layout = layout};
    check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline_info, nullptr, &pipeline),
          "vkCreateComputePipelines");
    vkDestroyShaderModule(device, module, nullptr);

    const VkFenceCreateInfo fence_info{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    check(vkCreateFence(device, &fence_info, nullptr, &fence), "vkCreateFence");
  }
  Transients(const Transients&) = delete;
  Transients& operator=(const Transients&) = delete;
  ~Transients() {
    vkDestroyFence(device_, fence, nullptr);
    vkDestroyPipeline(device_, pipeline, nullptr);
    vkDestroyBuffer(device_, buffer, nullptr);
    vkFreeMemory(device_, memory_, nullptr);
  }

  VkBuffer buffer{};
  VkPipeline pipeline{};
  VkFence fence{};

 private:
  VkDevice device_;
  VkDeviceMemory memory_{};
};

struct Engine {
  void work(std::uint32_t thread, VkCommandPool pool) {
    // Threads take turns at the two queues, so that some submit at the same time.
    const sample::Queue& queue = thread % 2 == 0 ? vk.graphics : vk.compute;
    VkCommandBuffer lasting = vk.begin(pool);
    sample::record_add(lasting, add, set, sample::kGroupSize);
    vkCmdDispatch(lasting, 7, 8, 9);
    sample::release_to_host(lasting);
    check(vkEndCommandBuffer(lasting), "vkEndCommandBuffer");

    for (std::uint32_t round = 0; round < rounds; ++round) {
      const Transients made{vk.device, add.layout, round};
      const VkCommandBuffer both[] = {lasting, vk.begin(pool)};
      vkCmdFillBuffer(both[1], made.buffer, 0, 64, round);
      sample::record_add(both[1], {made.pipeline, add.layout, add.set_layout, add.bind_point}, set, 1);
      vkCmdDispatch(both[1], round + 1, thread + 1, 1);
      check(vkEndCommandBuffer(both[1]), "vkEndCommandBuffer");
      const VkSubmitInfo submit{
          .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 2, .pCommandBuffers = both};
      {
        const std::scoped_lock lock{queue_mutexes[queue.handle == vk.graphics.handle ? 0 : 1]};
        check(vkQueueSubmit(queue.handle, 1, &submit, made.fence), "vkQueueSubmit");
      }
      check(vkWaitForFences(vk.device, 1, &made.fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
      vkFreeCommandBuffers(vk.device, pool, 1, &both[1]);
      std::printf("%u %u\n", thread, round);
      std::fflush(stdout);
      std::this_thread::sleep_for(pause);
    }
  }

  std::uint32_t rounds;
  std::chrono::milliseconds pause;
  sample::Context vk{"busy_engine"};
  sample::Buffer values = vk.buffer(sample::kGroupSize, "values");
  sample::Pipeline add = vk.add_pipeline();
  VkDescriptorSet set = vk.descriptor_set(add, {values, values, values});
  std::mutex queue_mutexes[2];
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  Engine engine{static_cast<std::uint32_t>(std::stoul(argv[1])),
                std::chrono::milliseconds{argc > 3 ? std::stol(argv[3]) : 0}};
  std::vector<std::jthread> threads;
  for (std::uint32_t thread = 0; thread < std::stoul(argv[2]); ++thread) {
    const sample::Queue& queue = thread % 2 == 0 ? engine.vk.graphics : engine.vk.compute;
    threads.emplace_back(&Engine::work, &engine, thread, engine.vk.command_pool(queue.family));
  }
}
