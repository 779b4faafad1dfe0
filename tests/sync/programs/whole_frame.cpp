// A frame with transfers, dispatches, indirect work and render passes. Each barrier has a label.
//
// Each argument is one submission of the frame, with changes that commas part: `LABEL` drops that barrier,
// and `LABEL=A:B:C:D` gives it those source stages, source accesses, destination stages and destination
// accesses.
// `*` is every barrier that has no change of its own.

#include <array>
#include <cstdint>
#include <cstdio>
#include <map>
#include <optional>
#include <sstream>
#include <string>

#include "fetch.vert.h"
#include "sample.hpp"
#include "shade.frag.h"
#include "white.frag.h"

namespace {

using Masks = std::array<VkFlags64, 4>;
using sample::Buffer;
using sample::Image;

constexpr VkFlags64 kCompute = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
constexpr VkFlags64 kTransfer = VK_PIPELINE_STAGE_2_TRANSFER_BIT;
constexpr VkFlags64 kFragment = VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT;
constexpr VkFlags64 kOutput = VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;
constexpr VkFlags64 kTests =
    VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT;
constexpr VkFlags64 kRead = VK_ACCESS_2_SHADER_READ_BIT;
constexpr VkFlags64 kWrite = VK_ACCESS_2_SHADER_WRITE_BIT;
constexpr VkFlags64 kCopyRead = VK_ACCESS_2_TRANSFER_READ_BIT;
constexpr VkFlags64 kCopyWrite = VK_ACCESS_2_TRANSFER_WRITE_BIT;
constexpr VkFlags64 kColourWrite = VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT;
constexpr VkFlags64 kDepthWrite = VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
constexpr VkFormat kColourFormat = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkFormat kDepthFormat = VK_FORMAT_D32_SFLOAT;
constexpr VkImageLayout kTarget = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
constexpr VkImageLayout kDepthTarget = VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL;
constexpr VkImageLayout kSampled = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageUsageFlags kColourUsage =
    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
/// RADV fills and copies less than 4 KiB with CP DMA, and may use a shader for more.
constexpr std::uint32_t kSmall = 64;
constexpr std::uint32_t kLarge = 1 << 16;

class Frame {
 public:
  Frame() {
    vk_.named(VK_OBJECT_TYPE_IMAGE_VIEW, scene_.view, "scene");
    vk_.named(VK_OBJECT_TYPE_IMAGE_VIEW, depth_.view, "depth");
  }

  void submit(const std::string& changes) {
    changes_.clear();
    std::istringstream list{changes};
    for (std::string change; std::getline(list, change, ',');) {
      const std::size_t equals = change.find('=');
      std::optional<Masks>& masks = changes_[change.substr(0, equals)];
      if (equals == std::string::npos) continue;
      std::istringstream numbers{change.substr(equals + 1)};
      for (VkFlags64& mask : masks.emplace()) (numbers >> mask).ignore();
    }
    commands_ = vk_.begin(vk_.graphics.pool);
    compute();
    draw();
    read_back();
    vk_.run(vk_.graphics, commands_);
  }

 private:
  void compute() {
    vkCmdFillBuffer(commands_, counters_.handle, 0, VK_WHOLE_SIZE, 1);
    barrier("counters", {kTransfer, kCopyWrite, kCompute, kRead}, counters_);
    add(counters_, input_, first_);
    vkCmdFillBuffer(commands_, table_.handle, 0, VK_WHOLE_SIZE, 1);
    barrier("table", {kTransfer, kCopyWrite, kCompute, kRead}, table_);
    add(table_, input_, lights_);
    barrier("lights", {kCompute, kWrite, kCompute | kFragment, kRead}, lights_);
    barrier("lights again", {kCompute, kWrite, kCompute, kRead}, lights_);
    add(lights_, input_, arguments_);
    barrier("arguments",
            {kCompute, kWrite, VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT, VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT},
            arguments_);
    bind_add(input_, input_, indices_);
    vkCmdDispatchIndirect(commands_, arguments_.handle, 0);
    barrier("only reads", {kCompute, kRead, kCompute, kRead}, input_);
    add(input_, input_, vertices_);
    barrier("geometry", {kCompute, kWrite, VK_PIPELINE_STAGE_2_VERTEX_INPUT_BIT,
                         VK_ACCESS_2_INDEX_READ_BIT | VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT});
  }

  void draw() {
    barrier("scene target", {0, 0, kOutput, kColourWrite}, scene_, VK_IMAGE_LAYOUT_UNDEFINED, kTarget);
    barrier("depth target", {0, 0, kTests, kDepthWrite}, depth_, VK_IMAGE_LAYOUT_UNDEFINED, kDepthTarget);
    barrier("final target", {0, 0, kOutput, kColourWrite}, final_, VK_IMAGE_LAYOUT_UNDEFINED, kGeneral);
    begin_pass(scene_pass_, scene_targets_, geometry_);
    vkCmdBindIndexBuffer(commands_, indices_.handle, 0, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexedIndirect(commands_, arguments_.handle, 16, 1, 0);
    vkCmdEndRenderPass(commands_);
    barrier("scene", {kOutput, kColourWrite, kFragment, kRead}, scene_, kTarget, kSampled);
    barrier("depth", {kTests, kDepthWrite, kFragment, kRead}, depth_, kDepthTarget, kSampled);
    begin_pass(final_pass_, final_targets_, shade_);
    vkCmdBindDescriptorSets(commands_, shade_.bind_point, shade_.layout, 0, 1, &shade_set_, 0, nullptr);
    vkCmdDraw(commands_, 3, 1, 0, 0);
    vkCmdEndRenderPass(commands_);
    barrier("reuse", {kFragment | kCompute, 0, kCompute, 0}, lights_);
    add(input_, input_, lights_);
  }

  void read_back() {
    barrier("final", {kOutput, kColourWrite, kTransfer, kCopyRead}, final_, kGeneral, kGeneral);
    const VkBufferImageCopy texels{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                   .imageExtent = {256, 256, 1}};
    vkCmdCopyImageToBuffer(commands_, final_.handle, kGeneral, pixels_.handle, 1, &texels);
    barrier("pixels", {kTransfer, kCopyWrite, kTransfer, kCopyRead}, pixels_);
    const VkBufferCopy some{0, 0, kSmall * sizeof(std::uint32_t)};
    vkCmdCopyBuffer(commands_, pixels_.handle, sample_.handle, 1, &some);
    barrier("sample", {kTransfer, kCopyWrite, kCompute, kRead}, sample_);
    add(sample_, input_, result_);
    barrier("overwrite", {kCompute, kWrite, kTransfer, kCopyWrite}, result_);
    const std::uint32_t zero = 0;
    vkCmdUpdateBuffer(commands_, result_.handle, 0, sizeof zero, &zero);
    barrier("host", {kTransfer | kCompute, kCopyWrite | kWrite, VK_PIPELINE_STAGE_2_HOST_BIT,
                     VK_ACCESS_2_HOST_READ_BIT});
  }

  void bind_add(const Buffer& left, const Buffer& right, const Buffer& sum) {
    VkDescriptorSet set = vk_.descriptor_set(add_, {left, right, sum});
    vkCmdBindPipeline(commands_, add_.bind_point, add_.handle);
    vkCmdBindDescriptorSets(commands_, add_.bind_point, add_.layout, 0, 1, &set, 0, nullptr);
    vkCmdPushConstants(commands_, add_.layout, VK_SHADER_STAGE_ALL, 0, sizeof kSmall, &kSmall);
  }
  void add(const Buffer& left, const Buffer& right, const Buffer& sum) {
    bind_add(left, right, sum);
    vkCmdDispatch(commands_, 1, 1, 1);
  }

  void begin_pass(VkRenderPass pass, VkFramebuffer targets, const sample::Pipeline& pipeline) {
    const std::array<VkClearValue, 2> clears{};
    const VkRenderPassBeginInfo begin{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                      .renderPass = pass,
                                      .framebuffer = targets,
                                      .renderArea = {{}, {sample::kImageSize, sample::kImageSize}},
                                      .clearValueCount = 2,
                                      .pClearValues = clears.data()};
    const VkDeviceSize offset = 0;
    vkCmdBeginRenderPass(commands_, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(commands_, pipeline.bind_point, pipeline.handle);
    vkCmdBindVertexBuffers(commands_, 0, 1, &vertices_.handle, &offset);
  }

  /// A barrier that is dropped still changes its image's layout, but orders nothing.
  template <class Struct>
  void record(const char* label, const Masks& own, Struct barrier, const Struct* VkDependencyInfo::* list,
              std::uint32_t VkDependencyInfo::* count, bool changes_layout = false) {
    auto change = changes_.find(label);
    if (change == changes_.end() && std::string{label} != "host") change = changes_.find("*");
    if (change != changes_.end() && !change->second && !changes_layout) return;
    const Masks masks = change == changes_.end() ? own : change->second.value_or(Masks{});
    barrier.srcStageMask = masks[0];
    barrier.srcAccessMask = masks[1];
    barrier.dstStageMask = masks[2];
    barrier.dstAccessMask = masks[3];
    VkDependencyInfo info{.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO};
    info.*list = &barrier;
    info.*count = 1;
    vk_.begin_label(commands_, label);
    vkCmdPipelineBarrier2(commands_, &info);
    vk_.end_label(commands_);
  }
  void barrier(const char* label, const Masks& masks) {
    record(label, masks, VkMemoryBarrier2{VK_STRUCTURE_TYPE_MEMORY_BARRIER_2},
           &VkDependencyInfo::pMemoryBarriers, &VkDependencyInfo::memoryBarrierCount);
  }
  void barrier(const char* label, const Masks& masks, const Buffer& buffer) {
    record(label, masks,
           VkBufferMemoryBarrier2{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2,
                                  .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                  .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                  .buffer = buffer.handle,
                                  .size = VK_WHOLE_SIZE},
           &VkDependencyInfo::pBufferMemoryBarriers, &VkDependencyInfo::bufferMemoryBarrierCount);
  }
  void barrier(const char* label, const Masks& masks, const Image& image, VkImageLayout from,
               VkImageLayout to) {
    record(label, masks,
           VkImageMemoryBarrier2{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                 .oldLayout = from,
                                 .newLayout = to,
                                 .image = image.handle,
                                 .subresourceRange = image.range},
           &VkDependencyInfo::pImageMemoryBarriers, &VkDependencyInfo::imageMemoryBarrierCount, from != to);
  }

  /// It clears its attachments, and leaves their layouts alone.
  VkRenderPass pass(VkImageLayout layout, bool has_depth) {
    const auto attachment = [](VkFormat format, VkImageLayout in) {
      return VkAttachmentDescription{.format = format,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                     .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                     .initialLayout = in,
                                     .finalLayout = in};
    };
    const std::array attachments{attachment(kColourFormat, layout), attachment(kDepthFormat, kDepthTarget)};
    const VkAttachmentReference colour{0, layout};
    const VkAttachmentReference depth{1, kDepthTarget};
    const VkSubpassDescription subpass{.colorAttachmentCount = 1,
                                       .pColorAttachments = &colour,
                                       .pDepthStencilAttachment = has_depth ? &depth : nullptr};
    const VkRenderPassCreateInfo info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                      .attachmentCount = has_depth ? 2U : 1U,
                                      .pAttachments = attachments.data(),
                                      .subpassCount = 1,
                                      .pSubpasses = &subpass};
    VkRenderPass made;
    sample::check(vkCreateRenderPass(vk_.device, &info, nullptr, &made), "vkCreateRenderPass");
    return vk_.own(vkDestroyRenderPass, made);
  }

  /// As Context::graphics_pipeline(), with a vertex buffer and a depth test.
  sample::Pipeline geometry_pipeline() {
    sample::Pipeline pipeline = shade_;
    const std::array stages{vk_.stage(VK_SHADER_STAGE_VERTEX_BIT, fetch_vert),
                            vk_.stage(VK_SHADER_STAGE_FRAGMENT_BIT, white_frag)};
    const VkVertexInputBindingDescription binding{0, 16};
    const VkVertexInputAttributeDescription attribute{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT};
    const VkPipelineVertexInputStateCreateInfo input{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, 1, &binding, 1, &attribute};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkViewport viewport{0, 0, sample::kImageSize, sample::kImageSize, 0, 1};
    const VkRect2D scissor{{}, {sample::kImageSize, sample::kImageSize}};
    const VkPipelineViewportStateCreateInfo view{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineDepthStencilStateCreateInfo tests{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = VK_TRUE,
        .depthWriteEnable = VK_TRUE,
        .depthCompareOp = VK_COMPARE_OP_GREATER};
    const VkPipelineColorBlendAttachmentState attachment{.colorWriteMask = 0xf};
    const VkPipelineColorBlendStateCreateInfo blend{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &attachment};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .stageCount = 2,
                                            .pStages = stages.data(),
                                            .pVertexInputState = &input,
                                            .pInputAssemblyState = &assembly,
                                            .pViewportState = &view,
                                            .pRasterizationState = &raster,
                                            .pMultisampleState = &samples,
                                            .pDepthStencilState = &tests,
                                            .pColorBlendState = &blend,
                                            .layout = pipeline.layout,
                                            .renderPass = scene_pass_};
    sample::check(vkCreateGraphicsPipelines(vk_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline.handle),
                  "vkCreateGraphicsPipelines");
    vk_.own(vkDestroyPipeline, pipeline.handle);
    return pipeline;
  }

  sample::Context vk_{"whole_frame"};
  Buffer input_ = vk_.buffer(kSmall, "input");
  Buffer counters_ = vk_.buffer(kSmall, "counters");
  Buffer first_ = vk_.buffer(kSmall, "first");
  Buffer table_ = vk_.buffer(kLarge, "table");
  Buffer lights_ = vk_.buffer(4 * kSmall, "lights");
  Buffer arguments_ = vk_.buffer(kSmall, "arguments");
  Buffer indices_ = vk_.buffer(kSmall, "indices");
  Buffer vertices_ = vk_.buffer(kSmall, "vertices");
  Buffer pixels_ = vk_.buffer(kLarge, "pixels");
  Buffer sample_ = vk_.buffer(kSmall, "sample");
  Buffer result_ = vk_.buffer(kSmall, "result");
  Image scene_ = vk_.image(kColourFormat, kColourUsage, "scene");
  Image final_ = vk_.image(kColourFormat, kColourUsage, "final");
  Image depth_ = vk_.image(kDepthFormat,
                           VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT, "depth");
  VkRenderPass scene_pass_ = pass(kTarget, true);
  VkRenderPass final_pass_ = pass(kGeneral, false);
  VkFramebuffer scene_targets_ = vk_.framebuffer(scene_pass_, {scene_.view, depth_.view});
  VkFramebuffer final_targets_ = vk_.framebuffer(final_pass_, {final_.view});
  sample::Pipeline add_ = vk_.add_pipeline();
  sample::Pipeline shade_ =
      vk_.graphics_pipeline(final_pass_, 0, "shade", shade_frag,
                            {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                             VK_DESCRIPTOR_TYPE_STORAGE_BUFFER});
  sample::Pipeline geometry_ = geometry_pipeline();
  VkDescriptorSet shade_set_ = vk_.descriptor_set(
      shade_,
      {{scene_, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE}, {depth_, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE}, lights_});
  std::map<std::string, std::optional<Masks>> changes_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

}  // namespace

int main(int count, char** arguments) {
  Frame frame;
  for (int i = 1; i < count; ++i) {
    std::printf("\nframe %d\n", i - 1);
    std::fflush(stdout);
    frame.submit(arguments[i]);
  }
}
