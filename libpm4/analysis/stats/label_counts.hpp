#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/stats/stats.hpp"
#include "trace/calls/mapping.hpp"

namespace pm4 {

/// Sums counts by debug label. Labels of one name within the same labels are one.
class LabelCounts {
 public:
  /// Labels deeper than this count as the one around them.
  static constexpr std::size_t kDeepest = 16;

  void begin_submission(const CallMapping& mapping);
  /// `call` is of that submission, or kNoCall.
  void add(CallIndex call, const Counts& counts, Evidence evidence);
  std::vector<Stats::Label> finish() const;

 private:
  struct Node {
    Stats::Label row;  ///< Without the labels within it.
    std::vector<std::size_t> children;
  };

  std::size_t child_of(std::size_t parent, std::string_view name);
  Stats::Label append_rows(std::size_t node, std::vector<Stats::Label>& rows) const;

  std::vector<Node> nodes_{1};  ///< The first is for what is in no label.
  std::map<std::pair<std::size_t, std::string>, std::size_t> by_name_;
  std::vector<std::size_t> node_of_call_;
};

}  // namespace pm4
