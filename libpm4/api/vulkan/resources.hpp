#pragma once

// Vulkan's objects as resources.

#include <cstddef>
#include <vector>

#include "trace/calls/value.hpp"
#include "trace/resources.hpp"
#include "trace/session.hpp"

namespace pm4::vulkan {

/// Takes an argument that is a VkBuffer, VkImage, VkImageView, VkQueryPool or VkEvent, of a call that runs in
/// that submission. Null if it is not known.
const Resource* resource_of(const Resources& resources, const api::Value& handle, std::size_t submission);

/// The struct that holds the arguments of a command's second form, such as pCopyBufferInfo. Null for any
/// other.
api::Value command_info_of(const api::Value& args);

/// Fills in what a VkBufferCreateInfo or VkImageCreateInfo says.
void describe_resource(Resource& resource, const api::Value& create_info);

/// For a capture that has no record of what is bound where: appends the buffers and images that calls refer
/// to, on each device that has no resource yet, with the addresses that their packets give away.
void infer_resources(const Session& session, std::vector<Resource>& resources);

}  // namespace pm4::vulkan
