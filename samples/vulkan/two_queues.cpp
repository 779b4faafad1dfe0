// The compute queue doubles a vector and sets a timeline semaphore to 1. The graphics queue waits for that,
// adds to the result, and sets the semaphore to 2, for which the CPU waits.

#include <numeric>

#include "sample.hpp"

namespace {

/// Submits the commands to run once the timeline has reached `step` - 1, and to raise it to `step`.
void submit_step(const sample::Queue& queue, VkCommandBuffer commands, VkSemaphore timeline,
                 std::uint64_t step) {
  sample::check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
  const auto at = [&](std::uint64_t value) {
    return VkSemaphoreSubmitInfo{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                                 .semaphore = timeline,
                                 .value = value,
                                 .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
  };
  const VkSemaphoreSubmitInfo wait = at(step - 1);
  const VkSemaphoreSubmitInfo signal = at(step);
  const VkCommandBufferSubmitInfo work{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                       .commandBuffer = commands};
  const VkSubmitInfo2 submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                             .waitSemaphoreInfoCount = step > 1 ? 1U : 0U,
                             .pWaitSemaphoreInfos = &wait,
                             .commandBufferInfoCount = 1,
                             .pCommandBufferInfos = &work,
                             .signalSemaphoreInfoCount = 1,
                             .pSignalSemaphoreInfos = &signal};
  sample::check(vkQueueSubmit2(queue.handle, 1, &submit, VK_NULL_HANDLE), "vkQueueSubmit2");
}

}  // namespace

int main() {
  constexpr std::uint32_t kCount = 4096;
  sample::Context vk{"two_queues"};
  const sample::Buffer a = vk.buffer(kCount, "a");
  const sample::Buffer twice = vk.buffer(kCount, "twice");
  const sample::Buffer thrice = vk.buffer(kCount, "thrice");
  std::iota(a.values.begin(), a.values.end(), 0);
  const sample::Pipeline add = vk.add_pipeline();
  VkSemaphore timeline = vk.timeline_semaphore("progress");

  VkCommandBuffer first = vk.begin(vk.compute.pool);
  sample::record_add(first, add, vk.descriptor_set(add, {a, a, twice}), kCount);
  submit_step(vk.compute, first, timeline, 1);

  VkCommandBuffer second = vk.begin(vk.graphics.pool);
  sample::record_add(second, add, vk.descriptor_set(add, {twice, a, thrice}), kCount);
  sample::release_to_host(second);
  const std::uint64_t last_step = 2;
  submit_step(vk.graphics, second, timeline, last_step);

  const VkSemaphoreWaitInfo done{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &timeline,
                                 .pValues = &last_step};
  sample::check(vkWaitSemaphores(vk.device, &done, UINT64_MAX), "vkWaitSemaphores");
  return sample::verify(thrice, [](std::uint32_t i) { return 3 * i; });
}
