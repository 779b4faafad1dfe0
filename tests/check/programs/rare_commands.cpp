// Queries, indirect work and small transfers, which the samples lack. Drivers answer them with waits, copies
// and addresses at the least alignment that Vulkan allows.

#include "sample.hpp"

namespace {

constexpr VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkQueryResultFlags kAwaited = VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

VkQueryPool make_pool(sample::Context& vk, VkQueryType type) {
  const VkQueryPoolCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = type, .queryCount = 1};
  VkQueryPool pool;
  sample::check(vkCreateQueryPool(vk.device, &info, nullptr, &pool), "vkCreateQueryPool");
  return vk.own(vkDestroyQueryPool, pool);
}

void run_draws(sample::Context& vk, VkBuffer arguments, VkBuffer results) {
  VkRenderPass pass = vk.clearing_pass(kFormat);
  const sample::Image image = vk.image(kFormat, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, "target");
  const sample::Pipeline red = vk.graphics_pipeline(pass, 0, "red");
  VkQueryPool pool = make_pool(vk, VK_QUERY_TYPE_OCCLUSION);
  const VkClearValue black{};
  const VkRenderPassBeginInfo begin{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                    .renderPass = pass,
                                    .framebuffer = vk.framebuffer(pass, {image.view}),
                                    .renderArea = {{0, 0}, {sample::kImageSize, sample::kImageSize}},
                                    .clearValueCount = 1,
                                    .pClearValues = &black};
  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  vkCmdResetQueryPool(commands, pool, 0, 1);
  vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdBindPipeline(commands, red.bind_point, red.handle);
  vkCmdBeginQuery(commands, pool, 0, 0);
  vkCmdDrawIndirect(commands, arguments, 4, 1, 0);
  vkCmdBindIndexBuffer(commands, arguments, 2, VK_INDEX_TYPE_UINT16);
  vkCmdDrawIndexedIndirect(commands, arguments, 4, 1, 0);
  vkCmdDrawIndexed(commands, 3, 1, 1, 0, 0);
  vkCmdEndQuery(commands, pool, 0);
  vkCmdEndRenderPass(commands);
  vkCmdCopyQueryPoolResults(commands, pool, 0, 1, results, 4, 8, kAwaited);
  vk.run(vk.graphics, commands);
}

void run_dispatches(sample::Context& vk, const sample::Queue& queue, VkBuffer arguments,
                    const sample::Buffer& results) {
  const sample::Pipeline add = vk.add_pipeline();
  VkQueryPool pool = make_pool(vk, VK_QUERY_TYPE_TIMESTAMP);
  const std::uint32_t words[3] = {1, 2, 3};
  const VkBufferCopy odd{.srcOffset = 1, .dstOffset = 67, .size = 5};
  VkCommandBuffer commands = vk.begin(queue.pool);
  vkCmdResetQueryPool(commands, pool, 0, 1);
  vkCmdUpdateBuffer(commands, results.handle, 36, sizeof(words), words);
  vkCmdFillBuffer(commands, results.handle, 52, 4, 7);
  vkCmdCopyBuffer(commands, arguments, results.handle, 1, &odd);
  sample::record_add(commands, add, vk.descriptor_set(add, {results, results, results}), 1);
  vkCmdDispatchIndirect(commands, arguments, 4);
  vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
  vkCmdCopyQueryPoolResults(commands, pool, 0, 1, results.handle, 8, 16, kAwaited | VK_QUERY_RESULT_64_BIT);
  vk.run(queue, commands);
}

}  // namespace

int main() {
  sample::Context vk{"rare_commands"};
  const sample::Buffer arguments = vk.buffer(64, "arguments");
  const sample::Buffer results = vk.buffer(64, "results");
  run_draws(vk, arguments.handle, results.handle);
  run_dispatches(vk, vk.graphics, arguments.handle, results);
  run_dispatches(vk, vk.compute, arguments.handle, results);
}
