// One triangle into a linear RGBA8 image of 1024x1024, and a dispatch on each queue, for RADV's state.

#include <bit>

#include "sample.hpp"

namespace {

constexpr VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;

VkImageView linear_target(sample::Context& vk) {
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = kFormat,
                               .extent = {sample::kImageSize, sample::kImageSize, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .tiling = VK_IMAGE_TILING_LINEAR,
                               .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
  VkImage image;
  sample::check(vkCreateImage(vk.device, &info, nullptr, &image), "vkCreateImage");
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(vk.device, vk.own(vkDestroyImage, image), &needs);
  const VkMemoryAllocateInfo request{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .allocationSize = needs.size,
      .memoryTypeIndex = static_cast<std::uint32_t>(std::countr_zero(needs.memoryTypeBits))};
  VkDeviceMemory memory;
  sample::check(vkAllocateMemory(vk.device, &request, nullptr, &memory), "vkAllocateMemory");
  sample::check(vkBindImageMemory(vk.device, image, vk.own(vkFreeMemory, memory), 0), "vkBindImageMemory");
  const VkImageViewCreateInfo view_info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                        .image = image,
                                        .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                        .format = kFormat,
                                        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  VkImageView view;
  sample::check(vkCreateImageView(vk.device, &view_info, nullptr, &view), "vkCreateImageView");
  return vk.own(vkDestroyImageView, view);
}

}  // namespace

int main() {
  sample::Context vk{"radv_triangle"};
  VkRenderPass pass = vk.clearing_pass(kFormat);
  const sample::Pipeline triangle = vk.graphics_pipeline(pass, 0, "triangle");
  const VkClearValue black{};
  const VkRenderPassBeginInfo begin{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                    .renderPass = pass,
                                    .framebuffer = vk.framebuffer(pass, {linear_target(vk)}),
                                    .renderArea = {{0, 0}, {sample::kImageSize, sample::kImageSize}},
                                    .clearValueCount = 1,
                                    .pClearValues = &black};
  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdBindPipeline(commands, triangle.bind_point, triangle.handle);
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdEndRenderPass(commands);
  vk.run(vk.graphics, commands);

  const sample::Pipeline add = vk.add_pipeline();
  const sample::Buffer values = vk.buffer(sample::kGroupSize, "values");
  commands = vk.begin(vk.compute.pool);
  sample::record_add(commands, add, vk.descriptor_set(add, {values, values, values}), sample::kGroupSize);
  vk.run(vk.compute, commands);
}
