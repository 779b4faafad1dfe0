#pragma once

// What a node holds in each lane of one wave, as far as that is known.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cp/isa/node.hpp"

namespace pm4 {

struct LaneValues {
  /// What it rests on.
  static constexpr std::uint8_t kLane = 1;
  static constexpr std::uint8_t kGroup = 2;
  static constexpr std::uint8_t kData = 4;
  static constexpr std::uint64_t kAll = ~std::uint64_t{0};

  std::uint64_t shared = 0;          ///< If all lanes have the same. Bits that are not known are 0.
  std::vector<std::uint64_t> lanes;  ///< Empty if they do.
  std::uint64_t known = 0;           ///< The bits of `shared`, or else the lanes.
  bool has_offset = false;           ///< The same unknown number is to be added to each of `lanes`.
  std::uint8_t sources = 0;

  static LaneValues exactly(std::uint64_t value, std::uint8_t sources = 0) {
    return {value, {}, kAll, false, sources};
  }
  bool is_uniform() const { return lanes.empty(); }
  bool is_exact() const { return is_uniform() && known == kAll; }
  // As lanes and an offset, whichever form it has.
  std::uint64_t at(std::size_t lane) const { return !is_uniform() ? lanes[lane] : is_exact() ? shared : 0; }
  std::uint64_t known_lanes() const { return is_uniform() ? kAll : known; }
  bool is_offset() const { return is_uniform() ? !is_exact() : has_offset; }
  // Of a mask.
  std::uint64_t maybe_set() const { return shared | ~known; }

  friend bool operator==(const LaneValues&, const LaneValues&) = default;
};

/// Each result goes to `to`, which is none of the operands, so that its storage serves again.
class LaneMath {
 public:
  /// The wave has the first so many lanes.
  explicit LaneMath(std::uint32_t lanes) : count_(lanes), all_(LaneValues::kAll >> (64 - lanes)) {}

  std::uint32_t count() const { return count_; }
  std::uint64_t all() const { return all_; }

  void set_unknown(LaneValues& to, bool is_uniform, std::uint8_t sources) const;
  /// After its lanes are set: makes it uniform if they are equal.
  void settle(LaneValues& value) const;
  /// For Op::Add and those after it.
  void apply(const isa::Node& node, const LaneValues& a, const LaneValues& b, LaneValues& to) const;
  void blend(const LaneValues& mask, const LaneValues& a, const LaneValues& b, LaneValues& to) const;
  /// One of the two, for the whole wave.
  void either(const LaneValues& a, const LaneValues& b, LaneValues& to) const;
  /// The mask of the lanes in which a comparison holds.
  LaneValues compare(const isa::Node& node, const LaneValues& a, const LaneValues& b) const;

 private:
  std::uint32_t count_;
  std::uint64_t all_;
};

}  // namespace pm4
