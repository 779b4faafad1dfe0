#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace pm4 {

/// Finds the intervals that hold a point: a segment tree over the gaps between their bounds.
class IntervalIndex {
 public:
  using Interval = std::pair<std::uint64_t, std::uint64_t>;  ///< The first point, and one past the last.

  IntervalIndex() = default;
  explicit IntervalIndex(std::span<const Interval> intervals);

  /// Calls visit(node) for a few nodes. Each interval that holds the point is in one of them.
  template <class Visit>
  void for_each_node(std::uint64_t point, Visit&& visit) const {
    const auto up_to = static_cast<std::size_t>(std::ranges::upper_bound(bounds_, point) - bounds_.begin());
    if (up_to == 0) return;
    for (std::size_t node = bounds_.size() + up_to - 1; node > 0; node /= 2) visit(node);
  }
  /// Each lists its intervals by their indexes, in ascending order.
  const std::vector<std::vector<std::uint32_t>>& nodes() const { return nodes_; }

 private:
  std::vector<std::uint64_t> bounds_;
  std::vector<std::vector<std::uint32_t>> nodes_;
};

}  // namespace pm4
