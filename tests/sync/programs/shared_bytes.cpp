// One submission for each case of resources that share their bytes: aliases, and the levels of an image.

#include "sample.hpp"

namespace {

constexpr std::uint32_t kCount = 1024;
constexpr std::uint32_t kBytes = kCount * 4;
constexpr std::int32_t kSide = 64;

VkDeviceMemory allocate(sample::Context& vk) {
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, 1 << 20, 0};
  VkDeviceMemory memory;
  sample::check(vkAllocateMemory(vk.device, &info, nullptr, &memory), "vkAllocateMemory");
  return vk.own(vkFreeMemory, memory);
}

sample::Buffer buffer_in(sample::Context& vk, VkDeviceMemory memory, VkDeviceSize size, const char* name) {
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = size,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT};
  VkBuffer handle;
  sample::check(vkCreateBuffer(vk.device, &info, nullptr, &handle), "vkCreateBuffer");
  sample::check(vkBindBufferMemory(vk.device, handle, memory, 0), "vkBindBufferMemory");
  return {vk.named(VK_OBJECT_TYPE_BUFFER, vk.own(vkDestroyBuffer, handle), name), {}};
}

/// A shader writes a buffer, and a copy reads a part that lies past the end of a smaller alias.
void write_past_an_alias(sample::Context& vk, bool has_barrier) {
  VkDeviceMemory memory = allocate(vk);
  const sample::Buffer large = buffer_in(vk, memory, kBytes, "large");
  buffer_in(vk, memory, kBytes / 4, "small");
  if (!has_barrier) buffer_in(vk, memory, kBytes, "twin");
  const sample::Buffer input = vk.buffer(kCount, "input");
  const sample::Pipeline add = vk.add_pipeline();
  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  sample::record_add(commands, add, vk.descriptor_set(add, {input, input, large}), kCount);
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                VK_ACCESS_TRANSFER_READ_BIT};
  if (has_barrier) {
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1,
                         &barrier, 0, nullptr, 0, nullptr);
  }
  const VkBufferCopy upper{kBytes / 2, 0, kBytes / 2};
  vkCmdCopyBuffer(commands, large.handle, vk.buffer(kCount, "output").handle, 1, &upper);
  vk.run(vk.graphics, commands);
}

void make_levels(sample::Context& vk, bool has_barrier) {
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = VK_FORMAT_R8G8B8A8_UNORM,
                               .extent = {kSide, kSide, 1},
                               .mipLevels = 3,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  VkImage image;
  sample::check(vkCreateImage(vk.device, &info, nullptr, &image), "vkCreateImage");
  sample::check(vkBindImageMemory(vk.device, image, allocate(vk), 0), "vkBindImageMemory");
  vk.named(VK_OBJECT_TYPE_IMAGE, vk.own(vkDestroyImage, image), "levels");
  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  const auto transition = [&](std::uint32_t level, std::uint32_t count, VkImageLayout from,
                              VkImageLayout to) {
    const VkImageMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, level, count, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                         nullptr, 0, nullptr, 1, &barrier);
  };
  constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
  constexpr VkImageLayout kSource = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  transition(0, 3, VK_IMAGE_LAYOUT_UNDEFINED, kGeneral);
  for (const std::uint32_t level : {0U, 1U}) {
    const bool is_source = has_barrier && level == 1;
    if (is_source) transition(level, 1, kGeneral, kSource);
    const std::int32_t side = kSide >> level;
    const VkImageBlit blit{{VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1},
                           {{0, 0, 0}, {side, side, 1}},
                           {VK_IMAGE_ASPECT_COLOR_BIT, level + 1, 0, 1},
                           {{0, side / 2, 0}, {side / 2, 0, 1}}};
    vkCmdBlitImage(commands, image, is_source ? kSource : kGeneral, image, kGeneral, 1, &blit,
                   VK_FILTER_LINEAR);
  }
  vk.run(vk.graphics, commands);
}

}  // namespace

int main() {
  sample::Context vk{"shared_bytes"};
  for (const bool has_barrier : {true, false}) {
    write_past_an_alias(vk, has_barrier);
    make_levels(vk, has_barrier);
  }
}
