// A split barrier: an event is set after one dispatch and awaited before the dispatch that reads its result,
// so that the unrelated dispatch between them may overlap with the first.

#include <numeric>

#include "sample.hpp"

int main() {
  constexpr std::uint32_t kCount = 4096;
  sample::Context vk{"events"};
  const sample::Buffer a = vk.buffer(kCount, "a");
  const sample::Buffer twice = vk.buffer(kCount, "twice");
  const sample::Buffer unrelated = vk.buffer(kCount, "unrelated");
  const sample::Buffer thrice = vk.buffer(kCount, "thrice");
  std::iota(a.values.begin(), a.values.end(), 0);
  const sample::Pipeline add = vk.add_pipeline();
  VkEvent doubled = vk.event("doubled");

  constexpr VkPipelineStageFlags kCompute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
  const VkMemoryBarrier write_to_read{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                      .dstAccessMask = VK_ACCESS_SHADER_READ_BIT};
  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  sample::record_add(commands, add, vk.descriptor_set(add, {a, a, twice}), kCount);
  vkCmdSetEvent(commands, doubled, kCompute);
  sample::record_add(commands, add, vk.descriptor_set(add, {a, a, unrelated}), kCount);
  vkCmdWaitEvents(commands, 1, &doubled, kCompute, kCompute, 1, &write_to_read, 0, nullptr, 0, nullptr);
  sample::record_add(commands, add, vk.descriptor_set(add, {twice, a, thrice}), kCount);

  sample::release_to_host(commands);
  vk.run(vk.graphics, commands);
  return sample::verify(thrice, [](std::uint32_t i) { return 3 * i; });
}
