// Usage: lost_device event|indirect|destroyed
//
// Hangs or faults the GPU, so run it only on the virtual device. It waits for an event that is never set, or
// draws from an indirect buffer that it has freed, and prints whether the device is lost. With `destroyed`,
// the buffer's memory stays, so nothing faults.

#include <cstdio>
#include <string_view>

#include "sample.hpp"

namespace {

using sample::check;

void draw_from_freed_buffer(sample::Context& vk, VkCommandBuffer commands, VkBuffer& buffer,
                            VkDeviceMemory& memory) {
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = 1 << 16,
                                .usage = VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
  check(vkCreateBuffer(vk.device, &info, nullptr, &buffer), "vkCreateBuffer");
  const VkMemoryAllocateInfo size{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = 8 << 20};
  check(vkAllocateMemory(vk.device, &size, nullptr, &memory), "vkAllocateMemory");
  check(vkBindBufferMemory(vk.device, buffer, memory, 4 << 20), "vkBindBufferMemory");

  constexpr VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;
  VkRenderPass pass = vk.clearing_pass(kFormat);
  const VkClearValue black{};
  const VkRenderPassBeginInfo begin{
      .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
      .renderPass = pass,
      .framebuffer =
          vk.framebuffer(pass, {vk.image(kFormat, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, "target").view}),
      .renderArea = {{}, {sample::kImageSize, sample::kImageSize}},
      .clearValueCount = 1,
      .pClearValues = &black};
  vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, vk.graphics_pipeline(pass, 0, "red").handle);
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdDrawIndirect(commands, buffer, 16, 1, 0);
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdEndRenderPass(commands);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  sample::Context vk{"lost_device"};
  const sample::Buffer values = vk.buffer(sample::kGroupSize, "values");
  const sample::Pipeline add = vk.add_pipeline();
  vk.run(vk.graphics, vk.begin(vk.graphics.pool));

  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  sample::record_add(commands, add, vk.descriptor_set(add, {values, values, values}), sample::kGroupSize);
  VkBuffer buffer{};
  VkDeviceMemory memory{};
  if (std::string_view{argv[1]} == "event") {
    constexpr VkPipelineStageFlags kAll = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkEvent set = vk.event("set");
    vkCmdSetEvent(commands, set, kAll);
    for (VkEvent event : {set, vk.event("never set"), set})
      vkCmdWaitEvents(commands, 1, &event, kAll, kAll, 0, nullptr, 0, nullptr, 0, nullptr);
  } else {
    draw_from_freed_buffer(vk, commands, buffer, memory);
  }
  check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
  VkCommandBuffer next = vk.begin(vk.graphics.pool);
  check(vkEndCommandBuffer(next), "vkEndCommandBuffer");
  vkDestroyBuffer(vk.device, buffer, nullptr);
  if (std::string_view{argv[1]} != "destroyed") vkFreeMemory(vk.device, memory, nullptr);

  VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  VkResult result = vkQueueSubmit(vk.graphics.handle, 1, &submit, VK_NULL_HANDLE);
  if (result == VK_SUCCESS) result = vkQueueWaitIdle(vk.graphics.handle);
  submit.pCommandBuffers = &next;
  if (result == VK_SUCCESS) result = vkQueueSubmit(vk.graphics.handle, 1, &submit, VK_NULL_HANDLE);
  std::puts(result == VK_ERROR_DEVICE_LOST ? "lost" : "not lost");
}
