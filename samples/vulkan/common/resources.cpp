#include <algorithm>

#include "sample.hpp"

namespace sample {

VkDeviceMemory Context::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags properties) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical_device, &memory);
  // Vulkan promises a device-local type for every image, and a host-coherent one for every buffer.
  std::uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (memory.memoryTypes[type].propertyFlags & properties) != properties) {
    ++type;
  }
  const VkMemoryAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type};
  VkDeviceMemory allocation;
  check(vkAllocateMemory(device, &info, nullptr, &allocation), "vkAllocateMemory");
  return own(vkFreeMemory, allocation);
}

Buffer Context::buffer(std::uint32_t count, const char* name) {
  const std::uint32_t families[] = {graphics.family, compute.family};
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = count * sizeof(std::uint32_t),
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                         VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                         VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                                         VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT,
                                .sharingMode = graphics.family == compute.family ? VK_SHARING_MODE_EXCLUSIVE
                                                                                 : VK_SHARING_MODE_CONCURRENT,
                                .queueFamilyIndexCount = 2,
                                .pQueueFamilyIndices = families};
  VkBuffer handle;
  check(vkCreateBuffer(device, &info, nullptr, &handle), "vkCreateBuffer");
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, handle, &needs);
  VkDeviceMemory memory =
      allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  check(vkBindBufferMemory(device, handle, memory, 0), "vkBindBufferMemory");
  void* data = nullptr;
  check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &data), "vkMapMemory");
  const std::span values{static_cast<std::uint32_t*>(data), count};
  std::ranges::fill(values, 0);
  return {named(VK_OBJECT_TYPE_BUFFER, own(vkDestroyBuffer, handle), name), values};
}

Image Context::image(VkFormat format, VkImageUsageFlags usage, const char* name) {
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format,
                               .extent = {kImageSize, kImageSize, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = usage};
  Image made{};
  check(vkCreateImage(device, &info, nullptr, &made.handle), "vkCreateImage");
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, made.handle, &needs);
  check(vkBindImageMemory(device, made.handle, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0),
        "vkBindImageMemory");
  named(VK_OBJECT_TYPE_IMAGE, own(vkDestroyImage, made.handle), name);

  const bool is_depth = (usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) != 0;
  made.range = {is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = made.handle,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                   .format = format,
                                   .subresourceRange = made.range};
  check(vkCreateImageView(device, &view, nullptr, &made.view), "vkCreateImageView");
  own(vkDestroyImageView, made.view);
  return made;
}

VkFramebuffer Context::framebuffer(VkRenderPass pass, std::initializer_list<VkImageView> views) {
  const VkFramebufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                     .renderPass = pass,
                                     .attachmentCount = static_cast<std::uint32_t>(views.size()),
                                     .pAttachments = views.begin(),
                                     .width = kImageSize,
                                     .height = kImageSize,
                                     .layers = 1};
  VkFramebuffer handle;
  check(vkCreateFramebuffer(device, &info, nullptr, &handle), "vkCreateFramebuffer");
  return own(vkDestroyFramebuffer, handle);
}

VkEvent Context::event(const char* name) {
  const VkEventCreateInfo info{.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
  VkEvent handle;
  check(vkCreateEvent(device, &info, nullptr, &handle), "vkCreateEvent");
  return named(VK_OBJECT_TYPE_EVENT, own(vkDestroyEvent, handle), name);
}

VkSemaphore Context::timeline_semaphore(const char* name) {
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
  VkSemaphore handle;
  check(vkCreateSemaphore(device, &info, nullptr, &handle), "vkCreateSemaphore");
  return named(VK_OBJECT_TYPE_SEMAPHORE, own(vkDestroySemaphore, handle), name);
}

}  // namespace sample
