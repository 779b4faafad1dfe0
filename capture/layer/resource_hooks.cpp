// The hooks that learn where buffers and images lie. No Vulkan call gives the address of an image or of most
// allocations, so it is that of the mapping which the driver makes during the call.

#include <algorithm>
#include <span>
#include <vector>

#include "capture/layer/calls.hpp"
#include "capture/layer/resource_log.hpp"

namespace pm4::layer {
namespace {

template <class Handle>
ResourceKey key_of(const Device& device, Resource::Type type, Handle handle) {
  return {device.objects.get(), type, number_of(handle)};
}

template <class Struct>
const Struct* find_in_chain(const void* chain, VkStructureType type) {
  const auto* next = static_cast<const VkBaseInStructure*>(chain);
  while (next != nullptr && next->sType != type) next = next->pNext;
  return reinterpret_cast<const Struct*>(next);
}

template <class Function>
Function driver_function(const Device& device, VkDevice handle, const char* name) {
  return reinterpret_cast<Function>(device.get_proc_addr(handle, name));
}

/// With its metadata. `plane` is set if each plane is bound by itself.
Bytes size_of_image(const Device& device, VkDevice handle, VkImage image,
                    const VkBindImagePlaneMemoryInfo* plane = nullptr) {
  VkMemoryRequirements2 needs{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
  if (plane == nullptr) {
    driver_function<PFN_vkGetImageMemoryRequirements>(device, handle, "vkGetImageMemoryRequirements")(
        handle, image, &needs.memoryRequirements);
    return Bytes{needs.memoryRequirements.size};
  }
  const VkImagePlaneMemoryRequirementsInfo of_plane{VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO,
                                                    nullptr, plane->planeAspect};
  const VkImageMemoryRequirementsInfo2 info{VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2, &of_plane,
                                            image};
  for (const char* name : {"vkGetImageMemoryRequirements2", "vkGetImageMemoryRequirements2KHR"}) {
    if (const auto ask = driver_function<PFN_vkGetImageMemoryRequirements2>(device, handle, name))
      ask(handle, &info, &needs);
  }
  return Bytes{needs.memoryRequirements.size};
}

void bind_to(const ResourceKey& key, const ResourceKey& owner, VkDeviceSize offset, Bytes size = {}) {
  std::optional<Placement> placement = placement_of(owner);
  if (!placement) return;
  placement->range.va = placement->range.va + Bytes{offset};
  placement->range.size = size;
  place_resource(key, *placement);
}

void bind_image(const Device& device, VkDevice handle, const VkBindImageMemoryInfo& info) {
  const ResourceKey key = key_of(device, Resource::Type::Image, info.image);
  const Bytes size = size_of_image(
      device, handle, info.image,
      find_in_chain<VkBindImagePlaneMemoryInfo>(info.pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO));
  const auto* const shared = find_in_chain<VkBindImageMemorySwapchainInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR);
  if (shared == nullptr || shared->swapchain == VK_NULL_HANDLE)
    return bind_to(key, key_of(device, Resource::Type::Memory, info.memory), info.memoryOffset, size);
  const std::vector<VkImage> images = device.objects->images_of(shared->swapchain);
  if (shared->imageIndex < images.size())
    bind_to(key, key_of(device, Resource::Type::Image, images[shared->imageIndex]), 0, size);
}

VkImageCreateInfo image_info_of(const VkSwapchainCreateInfoKHR& swapchain) {
  return {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
          .imageType = VK_IMAGE_TYPE_2D,
          .format = swapchain.imageFormat,
          .extent = {swapchain.imageExtent.width, swapchain.imageExtent.height, 1},
          .mipLevels = 1,
          .arrayLayers = swapchain.imageArrayLayers,
          .samples = VK_SAMPLE_COUNT_1_BIT,
          .usage = swapchain.imageUsage,
          .sharingMode = swapchain.imageSharingMode};
}

/// Mesa makes the images one after another, each with an allocation of its own. Where it presents from a
/// copy, the buffer for that comes just before the image's, and may be as large (wsi_create_image).
void place_swapchain_images(const Device& device, VkDevice handle, std::span<const VkImage> images,
                            const tap::MappingCollector& made) {
  constexpr std::uint64_t kPageSize = 4096;
  const Bytes size = size_of_image(device, handle, images[0]);
  std::vector<Mapping> fitting;
  std::ranges::copy_if(made.mappings, std::back_inserter(fitting), [&](const Mapping& mapping) {
    return mapping.size >= size && mapping.size - size < Bytes{kPageSize};
  });
  const std::size_t each = fitting.size() / images.size();
  if (each == 0 || each > 2 || fitting.size() % images.size() != 0) return;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Mapping& mapping = fitting[(i + 1) * each - 1];
    place_resource(key_of(device, Resource::Type::Image, images[i]),
                   {made.device,
                    {mapping.va, size, {}, mapping.buffer.id},
                    each == 1 ? Evidence::Exact : Evidence::Inferred});
  }
}

}  // namespace

void Creation::add_as_resource(VkObjectType type, std::uint64_t handle, std::uint64_t ordinal,
                               const void* info, std::shared_ptr<const Entry> creation) const {
  const std::optional<Resource::Type> kind = resource_type_of(type);
  if (!kind) return;
  const ResourceKey key{device.objects.get(), *kind, handle};
  const bool is_buffer = kind == Resource::Type::Buffer;
  const bool is_image = kind == Resource::Type::Image;
  const Bytes size{is_buffer ? static_cast<const VkBufferCreateInfo*>(info)->size : 0};
  add_resource(key, is_buffer || is_image ? std::move(creation) : nullptr, size, is_image && is_of_swapchain,
               ordinal);
  // A sparse buffer or image gets its addresses at once, perhaps in several pieces.
  if (made.mappings.empty() || is_of_swapchain) return;
  const Mapping& first = made.mappings[0];
  Bytes mapped = first.size;
  for (const Mapping& next : made.mappings) {
    if (next.va == first.va + mapped) mapped += next.size;
  }
  place_resource(
      key,
      {made.device, {first.va, is_buffer ? size : mapped, {}, is_buffer || is_image ? 0 : first.buffer.id}});
}

namespace hooks {

VkResult vkAllocateMemory(Slot slot, VkDevice device, const VkMemoryAllocateInfo* pAllocateInfo,
                          const VkAllocationCallbacks* pAllocator, VkDeviceMemory* pMemory) {
  const DeviceCall call{device, slot};
  tap::MappingCollector made;  // NOLINT(misc-const-correctness): the tap fills it in.
  const VkResult result = call.next<PFN_vkAllocateMemory>()(device, pAllocateInfo, pAllocator, pMemory);
  if (result != VK_SUCCESS || made.mappings.empty()) return result;
  guarded([&] {
    const ResourceKey key = key_of(call.device, Resource::Type::Memory, *pMemory);
    const Mapping& mapping = made.mappings[0];
    add_resource(key, nullptr);
    place_resource(
        key,
        {made.device,
         {mapping.va, std::min(mapping.size, Bytes{pAllocateInfo->allocationSize}), {}, mapping.buffer.id}});
  });
  return result;
}

VkResult vkBindBufferMemory(Slot slot, VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                            VkDeviceSize memoryOffset) {
  const DeviceCall call{device, slot};
  const VkResult result = call.next<PFN_vkBindBufferMemory>()(device, buffer, memory, memoryOffset);
  if (result != VK_SUCCESS) return result;
  guarded([&] {
    bind_to(key_of(call.device, Resource::Type::Buffer, buffer),
            key_of(call.device, Resource::Type::Memory, memory), memoryOffset);
  });
  return result;
}

VkResult vkBindBufferMemory2(Slot slot, VkDevice device, std::uint32_t bindInfoCount,
                             const VkBindBufferMemoryInfo* pBindInfos) {
  const DeviceCall call{device, slot};
  const VkResult result = call.next<PFN_vkBindBufferMemory2>()(device, bindInfoCount, pBindInfos);
  if (result != VK_SUCCESS) return result;
  guarded([&] {
    for (const VkBindBufferMemoryInfo& info : std::span{pBindInfos, bindInfoCount}) {
      bind_to(key_of(call.device, Resource::Type::Buffer, info.buffer),
              key_of(call.device, Resource::Type::Memory, info.memory), info.memoryOffset);
    }
  });
  return result;
}

VkResult vkBindImageMemory(Slot slot, VkDevice device, VkImage image, VkDeviceMemory memory,
                           VkDeviceSize memoryOffset) {
  const DeviceCall call{device, slot};
  const VkResult result = call.next<PFN_vkBindImageMemory>()(device, image, memory, memoryOffset);
  const VkBindImageMemoryInfo info{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, nullptr, image, memory,
                                   memoryOffset};
  if (result == VK_SUCCESS) guarded([&] { bind_image(call.device, device, info); });
  return result;
}

VkResult vkBindImageMemory2(Slot slot, VkDevice device, std::uint32_t bindInfoCount,
                            const VkBindImageMemoryInfo* pBindInfos) {
  const DeviceCall call{device, slot};
  const VkResult result = call.next<PFN_vkBindImageMemory2>()(device, bindInfoCount, pBindInfos);
  if (result != VK_SUCCESS) return result;
  guarded([&] {
    for (const VkBindImageMemoryInfo& info : std::span{pBindInfos, bindInfoCount})
      bind_image(call.device, device, info);
  });
  return result;
}

VkResult vkCreateSwapchainKHR(Slot slot, VkDevice device, const VkSwapchainCreateInfoKHR* pCreateInfo,
                              const VkAllocationCallbacks* pAllocator, VkSwapchainKHR* pSwapchain) {
  Creation call{device, slot};
  call.is_of_swapchain = true;
  const VkResult result = call.next<PFN_vkCreateSwapchainKHR>()(device, pCreateInfo, pAllocator, pSwapchain);
  if (result != VK_SUCCESS) return result;
  guarded([&] {
    const auto get =
        driver_function<PFN_vkGetSwapchainImagesKHR>(call.device, device, "vkGetSwapchainImagesKHR");
    std::uint32_t count = 0;
    if (get(device, *pSwapchain, &count, nullptr) != VK_SUCCESS || count == 0) return;
    std::vector<VkImage> images(count);
    if (get(device, *pSwapchain, &count, images.data()) != VK_SUCCESS) return;
    const VkImageCreateInfo info = image_info_of(*pCreateInfo);
    for (const VkImage& image : images)
      call.finish(result, VK_OBJECT_TYPE_IMAGE, type_of_struct(info.sType), &info,
                  static_cast<const void*>(&image), 1);
    place_swapchain_images(call.device, device, images, call.made);
    call.device.objects->set_images(*pSwapchain, std::move(images));
  });
  return result;
}

void vkDestroySwapchainKHR(Slot slot, VkDevice device, VkSwapchainKHR swapchain,
                           const VkAllocationCallbacks* pAllocator) {
  const DeviceCall call{device, slot};
  guarded([&] {
    for (VkImage image : call.device.objects->images_of(swapchain)) call.forget(VK_OBJECT_TYPE_IMAGE, image);
  });
  call.forget(VK_OBJECT_TYPE_SWAPCHAIN_KHR, swapchain);
  call.next<PFN_vkDestroySwapchainKHR>()(device, swapchain, pAllocator);
}

}  // namespace hooks
}  // namespace pm4::layer
