#pragma once

// When a pointer that Vulkan may ignore is in use. generator/layer_types.py says which guards which.

#include <vulkan/vulkan_core.h>

namespace pm4::layer {

constexpr bool takes_sampler(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

/// A plain sampler is left out, since its info is ignored if the binding has immutable samplers.
constexpr bool takes_image_info(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER || type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
}

constexpr bool takes_buffer_info(VkDescriptorType type) {
  return type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER && type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

constexpr bool takes_buffer_view(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}

/// A pipeline library has only the parts that it names, and a pipeline that links libraries has none of its
/// own unless it names them.
inline bool has_shader_stages(const VkGraphicsPipelineCreateInfo& info) {
  constexpr int kFlags2Type = 1000470005;  // VkPipelineCreateFlags2CreateInfo, which replaces `flags`.
  struct Flags2 {
    VkBaseInStructure base;
    VkFlags64 flags;
  };
  VkFlags64 flags = info.flags;
  bool links_libraries = false;
  for (const auto* next = static_cast<const VkBaseInStructure*>(info.pNext); next != nullptr;
       next = next->pNext) {
    if (next->sType == VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT) {
      return (reinterpret_cast<const VkGraphicsPipelineLibraryCreateInfoEXT*>(next)->flags &
              (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
               VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)) != 0;
    }
    if (next->sType == VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR) {
      links_libraries = reinterpret_cast<const VkPipelineLibraryCreateInfoKHR*>(next)->libraryCount != 0;
    }
    if (static_cast<int>(next->sType) == kFlags2Type) flags = reinterpret_cast<const Flags2*>(next)->flags;
  }
  return !links_libraries && (flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) == 0;
}

}  // namespace pm4::layer
