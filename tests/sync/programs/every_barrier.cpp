// One barrier at a time between dispatches: each stage with its accesses on either side, and layout
// transitions.

#include "sample.hpp"

namespace {

struct Scope {
  VkPipelineStageFlags2 stage;
  VkAccessFlags2 access;
};

#define SCOPE(stage, access) {VK_PIPELINE_STAGE_2_##stage##_BIT, VK_ACCESS_2_##access##_BIT}
constexpr Scope kScopes[] = {
    {VK_PIPELINE_STAGE_2_NONE, 0},
    {VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT, 0},
    SCOPE(DRAW_INDIRECT, INDIRECT_COMMAND_READ),
    SCOPE(INDEX_INPUT, INDEX_READ),
    SCOPE(VERTEX_INPUT, VERTEX_ATTRIBUTE_READ),
    SCOPE(VERTEX_SHADER, UNIFORM_READ),
    SCOPE(PRE_RASTERIZATION_SHADERS, SHADER_STORAGE_WRITE),
    SCOPE(FRAGMENT_SHADER, INPUT_ATTACHMENT_READ),
    SCOPE(FRAGMENT_SHADER, SHADER_SAMPLED_READ),
    SCOPE(EARLY_FRAGMENT_TESTS, DEPTH_STENCIL_ATTACHMENT_READ),
    SCOPE(LATE_FRAGMENT_TESTS, DEPTH_STENCIL_ATTACHMENT_WRITE),
    SCOPE(COLOR_ATTACHMENT_OUTPUT, COLOR_ATTACHMENT_READ),
    SCOPE(COLOR_ATTACHMENT_OUTPUT, COLOR_ATTACHMENT_WRITE),
    SCOPE(COMPUTE_SHADER, SHADER_READ),
    SCOPE(COMPUTE_SHADER, SHADER_WRITE),
    SCOPE(COMPUTE_SHADER, MEMORY_WRITE),
    SCOPE(COPY, TRANSFER_READ),
    SCOPE(CLEAR, TRANSFER_WRITE),
    SCOPE(HOST, HOST_READ),
    SCOPE(HOST, HOST_WRITE),
    SCOPE(ALL_GRAPHICS, MEMORY_WRITE),
    SCOPE(ALL_COMMANDS, MEMORY_READ),
};
constexpr Scope kFirst{VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT, 0};
constexpr Scope kCompute{VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT, 0};

constexpr VkImageLayout kLayouts[] = {VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL,
                                      VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL,
                                      VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL};

}  // namespace

int main() {
  sample::Context vk{"every_barrier"};
  const sample::Buffer data = vk.buffer(sample::kGroupSize, "data");
  const sample::Pipeline add = vk.add_pipeline();
  VkDescriptorSet set = vk.descriptor_set(add, {data, data, data});
  constexpr VkImageUsageFlags kUses = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  constexpr VkImageUsageFlags kColour = kUses | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  const sample::Image images[] = {
      vk.image(VK_FORMAT_R8G8B8A8_UNORM, kColour, "colour"),
      vk.image(VK_FORMAT_R8G8B8A8_UNORM, kColour | VK_IMAGE_USAGE_STORAGE_BIT, "storage"),
      vk.image(VK_FORMAT_D32_SFLOAT, kUses | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, "depth")};

  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  sample::record_add(commands, add, set, sample::kGroupSize);
  const auto step = [&](Scope from, Scope to, const sample::Image* image = nullptr,
                        VkImageLayout before = VK_IMAGE_LAYOUT_GENERAL,
                        VkImageLayout after = VK_IMAGE_LAYOUT_GENERAL) {
    const VkMemoryBarrier2 memory{
        VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, from.stage, from.access, to.stage, to.access};
    VkImageMemoryBarrier2 of_image{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                   nullptr,
                                   from.stage,
                                   from.access,
                                   to.stage,
                                   to.access,
                                   before,
                                   after};
    if (image != nullptr) {
      of_image.image = image->handle;
      of_image.subresourceRange = image->range;
    }
    const VkDependencyInfo info{.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                .memoryBarrierCount = image == nullptr ? 1U : 0U,
                                .pMemoryBarriers = &memory,
                                .imageMemoryBarrierCount = image == nullptr ? 0U : 1U,
                                .pImageMemoryBarriers = &of_image};
    vkCmdPipelineBarrier2(commands, &info);
    vkCmdDispatch(commands, 7, 1, 1);
  };
  for (const sample::Image* image :
       {static_cast<const sample::Image*>(nullptr), images, images + 1, images + 2}) {
    for (const Scope& scope : kScopes) {
      step(scope, kCompute, image);
      step(kFirst, scope, image);
    }
  }
  for (const sample::Image& image : images) {
    for (const VkImageLayout after : kLayouts) {
      step(kFirst, kCompute, &image, VK_IMAGE_LAYOUT_UNDEFINED, after);
      for (const VkImageLayout before : kLayouts) step(kFirst, kCompute, &image, before, after);
    }
  }
  vk.run(vk.graphics, commands);
}
