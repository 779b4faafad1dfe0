#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace pm4::diff {

/// Places in two sequences that correspond.
struct Pair {
  std::uint32_t a;
  std::uint32_t b;
};

/// A common subsequence, in order. It is a longest one if the two are close, and otherwise a good one that
/// takes near-linear time to find.
std::vector<Pair> common_subsequence(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b);

}  // namespace pm4::diff
