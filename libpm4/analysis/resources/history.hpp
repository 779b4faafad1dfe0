#pragma once

// All that happens to one resource.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "analysis/resources/uses.hpp"
#include "analysis/state/point.hpp"
#include "api/vulkan/driver_work.hpp"
#include "api/vulkan/sync_request.hpp"
#include "support/range.hpp"

namespace pm4 {

/// A packet that touches the resource, or a barrier that covers it.
struct ResourceEvent {
  const Resource* resource = nullptr;
  std::size_t submission = 0;
  std::optional<api::CallId> call;
  std::string_view call_name;  ///< Lives as long as the trace.
  Evidence call_evidence = Evidence::Inferred;

  // For a packet.
  std::optional<PacketLink> packet;
  std::optional<WorkId> work;
  std::vector<ResourceUse> uses;
  std::optional<DriverWork> driver_work;

  /// For a barrier. One for all memory is given only between two accesses. Its `object` is not set.
  std::optional<SyncDependency> dependency;

  bool reads() const;
  bool writes() const;
};

/// Calls `visit` in the order of the trace for each resource, and returns how many draws and dispatches may
/// touch more than is known. Throws Error as a walk does.
std::uint64_t for_each_event(const Session& session, std::span<const Resource* const> resources,
                             Range submissions, const std::function<void(const ResourceEvent&)>& visit);

/// A stretch of a sparse resource, and the memory behind it for a time.
struct SparseBinding {
  Bytes offset;
  Bytes size;
  const Resource* memory = nullptr;  ///< Null if the allocation is not known.
  Bytes memory_offset;
  std::size_t first_submission = 0;
  std::optional<std::size_t> freed_before;
};

/// In order of time.
std::vector<SparseBinding> sparse_bindings_of(const Session& session, const Resource& resource);

}  // namespace pm4
