// Usage: many_dispatches DISPATCHES SUBMISSIONS
//
// Submits one command buffer again and again. Its dispatches have the sizes (1, 1, 1), (2, 1, 1) and so on,
// and halfway it calls a secondary command buffer with a dispatch of (7, 8, 9).

#include <string>

#include "sample.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const auto dispatches = static_cast<std::uint32_t>(std::stoul(argv[1]));
  sample::Context vk{"many_dispatches"};
  const sample::Buffer values = vk.buffer(sample::kGroupSize, "values");
  const sample::Pipeline add = vk.add_pipeline();
  VkDescriptorSet set = vk.descriptor_set(add, {values, values, values});
  const auto dispatch = [&](VkCommandBuffer commands, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
    vkCmdBindPipeline(commands, add.bind_point, add.handle);
    vkCmdBindDescriptorSets(commands, add.bind_point, add.layout, 0, 1, &set, 0, nullptr);
    vkCmdPushConstants(commands, add.layout, VK_SHADER_STAGE_ALL, 0, sizeof(std::uint32_t),
                       &sample::kGroupSize);
    vkCmdDispatch(commands, x, y, z);
  };

  VkCommandBuffer secondary = vk.begin(vk.graphics.pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  dispatch(secondary, 7, 8, 9);
  sample::check(vkEndCommandBuffer(secondary), "vkEndCommandBuffer");
  VkCommandBuffer primary = vk.begin(vk.graphics.pool);
  for (std::uint32_t size = 1; size <= dispatches; ++size) {
    dispatch(primary, size, 1, 1);
    if (size == dispatches / 2) vkCmdExecuteCommands(primary, 1, &secondary);
  }
  sample::check(vkEndCommandBuffer(primary), "vkEndCommandBuffer");

  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &primary};
  for (unsigned long left = std::stoul(argv[2]); left > 0; --left) {
    sample::check(vkQueueSubmit(vk.graphics.handle, 1, &submit, VK_NULL_HANDLE), "vkQueueSubmit");
    sample::check(vkQueueWaitIdle(vk.graphics.handle), "vkQueueWaitIdle");
  }
}
