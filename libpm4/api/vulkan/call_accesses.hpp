#pragma once

// What the arguments of a call say that it reads and writes.

#include <cstddef>
#include <optional>
#include <vector>

#include "api/vulkan/usage.hpp"

namespace pm4::vulkan {

/// Some of a buffer, or of an image.
struct ResourcePart {
  const Resource* resource = nullptr;  ///< Null if it is not known.
  Bytes offset;
  Bytes size{UINT64_MAX};  ///< It may reach past the end.
  Bytes at_least{1};       ///< Of a partial one, so many bytes from the start are surely touched.
  std::optional<Subresources> subresources;  ///< Set for an image.
  bool is_partial = false;  ///< It is only some texels or aspects of those, or bytes of these.

  /// Where it lies, up to the resource's end. Empty if the input does not say so for certain.
  std::optional<Resource::Range> range() const;
};

struct CallAccess : ResourcePart {
  Usages usages = 0;  ///< It is one of these.
  bool writes = false;
  bool is_certain = true;  ///< False for the write of an attachment that may be read-only.
};

class CallAccesses {
 public:
  /// Both outlive this.
  CallAccesses(const Resources& resources, const CallMapping& mapping, std::size_t submission)
      : resources_(resources), mapping_(mapping), submission_(submission) {}

  /// Those of a transfer, of indirect arguments, and of the attachments at either end of a render pass. What
  /// shaders and the fetch of indices touch is not among them. Empty if the call may touch memory in any
  /// other way.
  std::optional<std::vector<CallAccess>> of(const MappedCall& call) const;
  /// For a dependency of Kind::Buffer, Kind::Image or Kind::Attachment.
  ResourcePart part_of(const SyncDependency& dependency) const;

 private:
  using List = std::vector<CallAccess>;

  ResourcePart buffer_part(const api::Value& buffer, const api::Value& offset, std::uint64_t size) const;
  ResourcePart image_part(const api::Value& image, const api::Value& range) const;
  ResourcePart view_part(const api::Value& view) const;
  ResourcePart region_part(const api::Value& info, const api::Value& region, bool is_written) const;
  bool add_transfer(List& list, const api::Call& call) const;
  bool add_arguments(List& list, const api::Call& call) const;
  bool add_attachments(List& list, const api::Value& begin, bool is_end) const;
  void add_attachment(List& list, const api::Value& view, bool loads, bool may_be_read_only) const;

  const Resources& resources_;
  const CallMapping& mapping_;
  std::size_t submission_;
};

}  // namespace pm4::vulkan
