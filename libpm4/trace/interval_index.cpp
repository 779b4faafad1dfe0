#include "trace/interval_index.hpp"

namespace pm4 {

IntervalIndex::IntervalIndex(std::span<const Interval> intervals) {
  for (const auto& [first, end] : intervals) bounds_.insert(bounds_.end(), {first, end});
  std::ranges::sort(bounds_);
  bounds_.erase(std::ranges::unique(bounds_).begin(), bounds_.end());
  nodes_.resize(2 * bounds_.size());
  const auto leaf = [&](std::uint64_t bound) {
    return bounds_.size() +
           static_cast<std::size_t>(std::ranges::lower_bound(bounds_, bound) - bounds_.begin());
  };
  for (std::uint32_t index = 0; index < intervals.size(); ++index) {
    std::size_t low = leaf(intervals[index].first);
    for (std::size_t high = leaf(intervals[index].second); low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) nodes_[low++].push_back(index);
      if (high % 2 == 1) nodes_[--high].push_back(index);
    }
  }
}

}  // namespace pm4
