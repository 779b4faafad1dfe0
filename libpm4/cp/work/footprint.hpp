#pragma once

// The bytes that one instruction touches over a whole grid.

#include <cstdint>
#include <vector>

#include "cp/work/value_range.hpp"

namespace pm4 {

struct Footprint {
  std::uint64_t first = 0;
  std::uint64_t size = 0;
  bool has_gaps = false;
  /// Some invocation certainly touches the first byte, and some the last.
  bool is_tight = true;
};

/// Bounds on sums of ids, such as `if (i < count)` puts on the invocations that run an instruction.
class IdBounds {
 public:
  explicit IdBounds(const RangeMath& math) : math_(math) {}

  /// Keeps those in which the value is not negative. False if it is no sum of ids.
  bool require(const ValueRange& value);
  bool leaves_none() const;
  /// The offsets are numbers from 0, with a span below RangeMath::kEndless.
  Footprint footprint(ValueRange offsets, std::uint64_t bytes) const;

 private:
  struct Bound {
    IdFactors sum;  ///< Its first factor is positive, and they have no common divisor.
    std::int64_t least;
    std::int64_t most;
  };

  const RangeMath& math_;
  std::vector<Bound> bounds_;
};

}  // namespace pm4
