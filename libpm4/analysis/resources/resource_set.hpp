#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "trace/interval_index.hpp"
#include "trace/resources.hpp"

namespace pm4 {

/// Some resources, which may be all of a trace's, by address.
class ResourceSet {
 public:
  explicit ResourceSet(std::span<const Resource* const> resources);

  static ResourceSet of_buffers_and_images(const Resources& resources);

  /// The others that share bytes with one of them while both are alive.
  std::vector<const Resource*> aliases_of(const Resource& resource) const;
  bool contains(const Resource* resource) const;
  /// Whether any of a device's has been made by a submission.
  bool has_any(std::size_t device, std::size_t submission) const;
  /// Replaces `found` with those of a device that hold any of the bytes at any time, in the order of their
  /// ids.
  void find(std::size_t device, Address va, Bytes size, std::vector<const Resource*>& found) const;

 private:
  std::vector<const Resource*> members_;                     ///< Sorted.
  std::vector<std::pair<Address, const Resource*>> starts_;  ///< Of their ranges, sorted.
  IntervalIndex index_;                                      ///< Of the same.
  std::vector<std::size_t> first_submissions_;               ///< By device.
};

}  // namespace pm4
