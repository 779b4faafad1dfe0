#pragma once

#include <vector>

#include "analysis/sync/barrier_needs.hpp"

namespace pm4 {

/// Finds the barriers that order two conflicting accesses, and notes what they are needed for.
class NeedFinder::Pair {
 public:
  Pair(std::deque<Node>& window, const Record& earlier, const Record& later);

  /// Returns whether the two are ordered.
  bool give();
  /// Whether that holds for all the bytes of the earlier one.
  bool is_whole() const { return is_whole_; }

 private:
  using Usages = vulkan::Usages;

  std::vector<Link> carriers_of(const Record& record) const;
  const std::vector<Link>& between();
  bool may_cover(const Link& link) const;
  bool takes_earlier(const Link& link, Usages usage) const;
  bool takes_later(const Link& link, Usages usage) const;
  bool give_directly(Usages first, Usages second);
  bool give_to_carrier(Usages first, Usages second);
  bool give_to_chain(Usages first, Usages second);
  void take(const Link& link, Usages first, Usages second);
  void list(const Link& link) const;
  void keep_since(std::uint64_t time, BarrierNeeds::Doubt doubt) const;

  std::deque<Node>& window_;
  const Record& earlier_;
  const Record& later_;
  ByteRegion shared_;
  std::deque<Node>::iterator first_;  ///< The barriers between the two.
  std::deque<Node>::iterator end_;
  std::vector<Link> between_;  ///< Their dependencies, once between() has been asked.
  std::vector<Link> first_carriers_;
  std::vector<Link> second_carriers_;
  bool is_whole_ = true;
};

}  // namespace pm4
