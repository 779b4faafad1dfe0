#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "trace/buffer_map.hpp"

namespace pm4 {

/// Finds live mappings quickly, for a walk that keeps coming back to the same pages.
class MappingCache {
 public:
  explicit MappingCache(const BufferMap& buffers) : buffers_(&buffers) {}

  /// The mapping that holds an address at a submission, or null.
  const BufferMap::Entry* find(Address va, std::size_t submission) {
    const std::uint64_t page = va.value() >> 12;
    const BufferMap::Entry*& recent = recent_[(page ^ page >> 12 ^ page >> 24) % recent_.size()];
    if (recent != nullptr && va - recent->va < recent->size && recent->first_submission <= submission &&
        !recent->is_freed_at(submission)) {
      return recent;
    }
    const BufferMap::Entry* entry = buffers_->find(va, submission);
    if (entry == nullptr || entry->is_freed_at(submission)) return nullptr;
    return recent = entry;
  }

 private:
  const BufferMap* buffers_;
  std::array<const BufferMap::Entry*, 4096> recent_{};  ///< By a hash of the page that each was found for.
};

}  // namespace pm4
