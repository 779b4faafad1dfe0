#pragma once

// The records that say where a program's buffers and images are.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/pm4cap/archive.hpp"
#include "trace/resources.hpp"

namespace pm4::pm4cap {

/// All that is known of one resource. It is stored again whenever that changes.
struct StoredResource {
  std::uint64_t id = 0;  ///< It is never used again in its process.
  Resource::Type type = Resource::Type::Buffer;
  bool is_destroyed = false;
  bool is_swapchain = false;
  Evidence evidence = Evidence::Exact;
  std::uint64_t handle = 0;
  std::string name;
  std::vector<Resource::Range> ranges;   ///< Each `memory` is the id of a StoredResource.
  std::string_view creation;             ///< The payload of its object's record, or empty.
  std::optional<std::uint64_t> ordinal;  ///< As calls show it.
};

/// A record holds any number of these, each as a text.
std::string encode(const StoredResource& resource);

/// A record of resources, and its place in the trace.
struct ResourceChanges {
  Record record;
  std::size_t device = 0;
  std::size_t next_submission = 0;
};

class StoredRecording;

/// Appends the resources of the records, which are in the order of the file. What is damaged is left out.
void read_resources(const Archive& archive, const StoredRecording& calls,
                    std::span<const ResourceChanges> changes, std::vector<Resource>& resources);

}  // namespace pm4::pm4cap
