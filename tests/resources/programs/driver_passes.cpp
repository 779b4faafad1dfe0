// One draw with known state, and calls that make the driver work on images. Each part has a label.

#include <cstdint>
#include <cstdlib>

#include "sample.hpp"

#include "mesh.vert.h"
#include "textured.frag.h"

namespace {

constexpr VkFormat kColor = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkFormat kDepth = VK_FORMAT_D32_SFLOAT_S8_UINT;
constexpr std::uint32_t kSize = sample::kImageSize;
constexpr VkImageLayout kDrawn = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
constexpr VkImageLayout kTested = VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL;
constexpr VkImageLayout kSampled = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageLayout kWritten = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;

/// All of them lie in one allocation.
class Images {
 public:
  explicit Images(sample::Context& vk) : vk_(vk) {
    const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .allocationSize = 96 << 20};
    sample::check(vkAllocateMemory(vk.device, &info, nullptr, &memory_), "vkAllocateMemory");
  }

  sample::Image make(const char* name, VkFormat format, VkSampleCountFlagBits samples,
                     VkImageUsageFlags usage) {
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = format,
                                 .extent = {kSize, kSize, 1},
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = samples,
                                 .usage = usage | VK_IMAGE_USAGE_SAMPLED_BIT |
                                          VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    sample::Image made{};
    sample::check(vkCreateImage(vk_.device, &info, nullptr, &made.handle), "vkCreateImage");
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(vk_.device, made.handle, &needs);
    used_ = (used_ + needs.alignment - 1) / needs.alignment * needs.alignment;
    sample::check(vkBindImageMemory(vk_.device, made.handle, memory_, used_), "vkBindImageMemory");
    used_ += needs.size;
    vk_.named(VK_OBJECT_TYPE_IMAGE, made.handle, name);
    const VkFlags aspects = format == kDepth ? VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT
                                             : VkFlags{VK_IMAGE_ASPECT_COLOR_BIT};
    made.range = {aspects, 0, 1, 0, 1};
    const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .image = made.handle,
                                     .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                     .format = format,
                                     .subresourceRange = made.range};
    sample::check(vkCreateImageView(vk_.device, &view, nullptr, &made.view), "vkCreateImageView");
    return made;
  }

 private:
  sample::Context& vk_;
  VkDeviceMemory memory_{};
  VkDeviceSize used_ = 0;
};

void transition(VkCommandBuffer commands, const sample::Image& image, VkImageLayout from, VkImageLayout to) {
  const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     nullptr,
                                     VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                     from,
                                     to,
                                     VK_QUEUE_FAMILY_IGNORED,
                                     VK_QUEUE_FAMILY_IGNORED,
                                     image.handle,
                                     image.range};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                       nullptr, 0, nullptr, 1, &barrier);
}

VkPipeline make_pipeline(sample::Context& vk, VkPipelineLayout layout) {
  const VkPipelineShaderStageCreateInfo stages[] = {vk.stage(VK_SHADER_STAGE_VERTEX_BIT, mesh_vert),
                                                    vk.stage(VK_SHADER_STAGE_FRAGMENT_BIT, textured_frag)};
  const VkVertexInputBindingDescription binding{0, 32};
  const VkVertexInputAttributeDescription attribute{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT};
  const VkPipelineVertexInputStateCreateInfo input{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, 1, &binding, 1, &attribute};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP};
  const VkViewport viewport{8, 16, 640, 480, 0.25F, 0.75F};
  const VkRect2D scissor{{20, 30}, {100, 200}};
  const VkPipelineViewportStateCreateInfo view{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .cullMode = VK_CULL_MODE_BACK_BIT,
      .frontFace = VK_FRONT_FACE_CLOCKWISE,
      .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = VK_SAMPLE_COUNT_4_BIT};
  const VkStencilOpState front{VK_STENCIL_OP_KEEP,
                               VK_STENCIL_OP_REPLACE,
                               VK_STENCIL_OP_INCREMENT_AND_WRAP,
                               VK_COMPARE_OP_NOT_EQUAL,
                               0x0f,
                               0xf0,
                               7};
  const VkStencilOpState back{VK_STENCIL_OP_ZERO,
                              VK_STENCIL_OP_INVERT,
                              VK_STENCIL_OP_DECREMENT_AND_CLAMP,
                              VK_COMPARE_OP_LESS,
                              0x33,
                              0xcc,
                              9};
  const VkPipelineDepthStencilStateCreateInfo depth{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      .depthTestEnable = VK_TRUE,
      .depthWriteEnable = VK_TRUE,
      .depthCompareOp = VK_COMPARE_OP_GREATER_OR_EQUAL,
      .stencilTestEnable = VK_TRUE,
      .front = front,
      .back = back};
  const VkPipelineColorBlendAttachmentState attachment{VK_TRUE,
                                                       VK_BLEND_FACTOR_SRC_ALPHA,
                                                       VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_COLOR,
                                                       VK_BLEND_OP_ADD,
                                                       VK_BLEND_FACTOR_ONE,
                                                       VK_BLEND_FACTOR_SRC_ALPHA,
                                                       VK_BLEND_OP_REVERSE_SUBTRACT,
                                                       0xb};
  const VkPipelineColorBlendStateCreateInfo blend{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = 1,
      .pAttachments = &attachment};
  const VkPipelineRenderingCreateInfo formats{
      VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0, 1, &kColor, kDepth, kDepth};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .pNext = &formats,
                                          .stageCount = 2,
                                          .pStages = stages,
                                          .pVertexInputState = &input,
                                          .pInputAssemblyState = &assembly,
                                          .pViewportState = &view,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pDepthStencilState = &depth,
                                          .pColorBlendState = &blend,
                                          .layout = layout};
  VkPipeline pipeline;
  sample::check(vkCreateGraphicsPipelines(vk.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
                "vkCreateGraphicsPipelines");
  return pipeline;
}

void draw_scene(sample::Context& vk, VkCommandBuffer commands, const sample::Image& color,
                const sample::Image& depth, const sample::Image& texture) {
  constexpr VkDescriptorType kBuffer = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  const sample::Pipeline plain = vk.graphics_pipeline(vk.clearing_pass(kColor), 0, "plain", textured_frag,
                                                      {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, kBuffer, kBuffer});
  VkDescriptorSet set = vk.descriptor_set(
      plain, {{texture, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE}, vk.buffer(4, "tint"), vk.buffer(4, "unused")});
  const auto cleared = [](const sample::Image& image, VkImageLayout layout) {
    return VkRenderingAttachmentInfo{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                     .imageView = image.view,
                                     .imageLayout = layout,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  };
  const VkRenderingAttachmentInfo targets[] = {cleared(color, kDrawn), cleared(depth, kTested)};
  const VkRenderingInfo rendering{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                  .renderArea = {{0, 0}, {kSize, kSize}},
                                  .layerCount = 1,
                                  .colorAttachmentCount = 1,
                                  .pColorAttachments = &targets[0],
                                  .pDepthAttachment = &targets[1],
                                  .pStencilAttachment = &targets[1]};
  vkCmdBeginRendering(commands, &rendering);
  vkCmdBindPipeline(commands, plain.bind_point, make_pipeline(vk, plain.layout));
  vkCmdBindDescriptorSets(commands, plain.bind_point, plain.layout, 0, 1, &set, 0, nullptr);
  VkBuffer vertices = vk.buffer(256, "vertices").handle;
  const VkDeviceSize offset = 64;
  vkCmdBindVertexBuffers(commands, 0, 1, &vertices, &offset);
  vkCmdBindIndexBuffer(commands, vk.buffer(64, "indices").handle, 32, VK_INDEX_TYPE_UINT32);
  vkCmdDrawIndexed(commands, 12, 3, 0, 0, 0);
  vkCmdEndRendering(commands);
}

}  // namespace

int main() {
  sample::Context vk{"driver_passes"};
  Images images{vk};
  constexpr VkFlags kTarget = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  const sample::Image texture = images.make("texture", kColor, VK_SAMPLE_COUNT_1_BIT, 0);
  const sample::Image color = images.make("color", kColor, VK_SAMPLE_COUNT_4_BIT, kTarget);
  const sample::Image depth =
      images.make("depth", kDepth, VK_SAMPLE_COUNT_4_BIT, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
  const sample::Image resolved = images.make("resolved", kColor, VK_SAMPLE_COUNT_1_BIT, kTarget);
  const sample::Buffer staging = vk.buffer(64 * 64, "staging");
  constexpr VkImageSubresourceLayers kLayer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  const auto part = [&](const char* label, const auto& record) {
    vk.begin_label(commands, label);
    record();
    vk.end_label(commands);
  };
  part("upload", [&] {
    vkCmdFillBuffer(commands, staging.handle, 0, VK_WHOLE_SIZE, 1);
    transition(commands, texture, VK_IMAGE_LAYOUT_UNDEFINED, kWritten);
    const VkBufferImageCopy region{.imageSubresource = kLayer, .imageExtent = {64, 64, 1}};
    vkCmdCopyBufferToImage(commands, staging.handle, texture.handle, kWritten, 1, &region);
    transition(commands, texture, kWritten, kSampled);
  });
  part("init", [&] {
    transition(commands, color, VK_IMAGE_LAYOUT_UNDEFINED, kDrawn);
    transition(commands, depth, VK_IMAGE_LAYOUT_UNDEFINED, kTested);
    transition(commands, resolved, VK_IMAGE_LAYOUT_UNDEFINED, kWritten);
  });
  part("scene", [&] { draw_scene(vk, commands, color, depth, texture); });
  part("to general", [&] {
    transition(commands, color, kDrawn, kGeneral);
    transition(commands, depth, kTested, kGeneral);
  });
  part("resolve", [&] {
    const VkImageResolve region{
        .srcSubresource = kLayer, .dstSubresource = kLayer, .extent = {kSize, kSize, 1}};
    vkCmdResolveImage(commands, color.handle, kGeneral, resolved.handle, kWritten, 1, &region);
  });
  part("clear", [&] {
    const VkClearColorValue value{.float32 = {0.25F, 0.5F, 0.75F, 1}};
    vkCmdClearColorImage(commands, resolved.handle, kWritten, &value, 1, &resolved.range);
    transition(commands, resolved, kWritten, kSampled);
  });
  vk.run(vk.graphics, commands);
  std::_Exit(0);
}
