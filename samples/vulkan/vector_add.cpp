// Two dispatches with a barrier between them: sum = a + b, then total = sum + b.

#include "sample.hpp"

int main() {
  constexpr std::uint32_t kCount = 4096;
  sample::Context vk{"vector_add"};
  const sample::Buffer a = vk.buffer(kCount, "a");
  const sample::Buffer b = vk.buffer(kCount, "b");
  const sample::Buffer sum = vk.buffer(kCount, "sum");
  const sample::Buffer total = vk.buffer(kCount, "total");
  for (std::uint32_t i = 0; i < kCount; ++i) {
    a.values[i] = i;
    b.values[i] = 10 * i;
  }
  const sample::Pipeline add = vk.add_pipeline();
  VkDescriptorSet first = vk.descriptor_set(add, {a, b, sum});
  VkDescriptorSet second = vk.descriptor_set(add, {sum, b, total});

  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  vk.begin_label(commands, "vector add");
  vkCmdBindPipeline(commands, add.bind_point, add.handle);
  vkCmdPushConstants(commands, add.layout, VK_SHADER_STAGE_ALL, 0, sizeof kCount, &kCount);
  vkCmdBindDescriptorSets(commands, add.bind_point, add.layout, 0, 1, &first, 0, nullptr);
  vkCmdDispatch(commands, kCount / sample::kGroupSize, 1, 1);

  // The second dispatch reads what the first one wrote.
  const VkBufferMemoryBarrier sum_written{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                          .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                          .dstAccessMask = VK_ACCESS_SHADER_READ_BIT,
                                          .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                          .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                          .buffer = sum.handle,
                                          .size = VK_WHOLE_SIZE};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       0, 0, nullptr, 1, &sum_written, 0, nullptr);

  vkCmdBindDescriptorSets(commands, add.bind_point, add.layout, 0, 1, &second, 0, nullptr);
  vkCmdDispatch(commands, kCount / sample::kGroupSize, 1, 1);
  vk.end_label(commands);

  sample::release_to_host(commands);
  vk.run(vk.graphics, commands);
  return sample::verify(total, [](std::uint32_t i) { return 21 * i; });
}
