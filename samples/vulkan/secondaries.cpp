// Two secondary command buffers with one dispatch each, and a barrier between them in the primary.

#include <numeric>

#include "sample.hpp"

int main() {
  constexpr std::uint32_t kCount = 4096;
  sample::Context vk{"secondaries"};
  const sample::Buffer a = vk.buffer(kCount, "a");
  const sample::Buffer twice = vk.buffer(kCount, "twice");
  const sample::Buffer thrice = vk.buffer(kCount, "thrice");
  std::iota(a.values.begin(), a.values.end(), 0);
  const sample::Pipeline add = vk.add_pipeline();

  const auto record_secondary = [&](VkDescriptorSet set, const char* name) {
    VkCommandBuffer secondary = vk.begin(vk.graphics.pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    sample::record_add(secondary, add, set, kCount);
    sample::check(vkEndCommandBuffer(secondary), "vkEndCommandBuffer");
    return vk.named(VK_OBJECT_TYPE_COMMAND_BUFFER, secondary, name);
  };
  VkCommandBuffer first = record_secondary(vk.descriptor_set(add, {a, a, twice}), "double");
  VkCommandBuffer second = record_secondary(vk.descriptor_set(add, {twice, a, thrice}), "triple");

  const VkMemoryBarrier2 write_to_read{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                       .srcStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                                       .srcAccessMask = VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT,
                                       .dstStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                                       .dstAccessMask = VK_ACCESS_2_SHADER_STORAGE_READ_BIT};
  const VkDependencyInfo dependency{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &write_to_read};
  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  vkCmdExecuteCommands(commands, 1, &first);
  vkCmdPipelineBarrier2(commands, &dependency);
  vkCmdExecuteCommands(commands, 1, &second);

  sample::release_to_host(commands);
  vk.run(vk.graphics, commands);
  return sample::verify(thrice, [](std::uint32_t i) { return 3 * i; });
}
