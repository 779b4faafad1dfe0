#include "analysis/kernel_run/lane_values.hpp"

#include <algorithm>
#include <functional>
#include <optional>

namespace pm4 {
namespace {

bool has_lane(std::uint64_t mask, std::size_t lane) { return (mask >> lane & 1) != 0; }

/// Masks are often known in part.
std::uint64_t known_bits(const isa::Node& node, const LaneValues& a, const LaneValues& b) {
  const std::uint64_t both = a.known & b.known;
  switch (node.op) {
    case isa::Op::And: return both | ~a.maybe_set() | ~b.maybe_set();
    case isa::Op::Or: return both | a.shared | b.shared;
    case isa::Op::Xor: return both;
    case isa::Op::Low: return a.known;
    case isa::Op::High: return a.known >> 32;
    case isa::Op::Pair: return (a.known & 0xffffffff) | b.known << 32;
    default: return both == LaneValues::kAll ? both : 0;
  }
}

/// Whether an offset of an operand is only another offset of the result.
bool is_linear(isa::Op op, const LaneValues& a, const LaneValues& b) {
  using enum isa::Op;
  if (op == Mul || op == Mul24) return a.is_exact() || b.is_exact();
  return op == Add || op == Sub || op == Low || op == Pair || (op == Shl && b.is_exact());
}

}  // namespace

void LaneMath::set_unknown(LaneValues& to, bool is_uniform, std::uint8_t sources) const {
  to.shared = to.known = 0;
  to.lanes.assign(is_uniform ? 0 : count_, 0);
  to.has_offset = false;
  to.sources = sources;
}

void LaneMath::settle(LaneValues& value) const {
  value.shared = 0;
  value.known &= all_;
  if (value.known != all_ ||
      std::ranges::adjacent_find(value.lanes, std::not_equal_to{}) != value.lanes.end())
    return;
  value.shared = value.has_offset ? 0 : value.lanes[0];
  value.known = value.has_offset ? 0 : LaneValues::kAll;
  value.lanes.clear();
  value.has_offset = false;
  // In another workgroup they might differ.
  if ((value.sources & LaneValues::kGroup) == 0) value.sources &= ~LaneValues::kLane;
}

void LaneMath::apply(const isa::Node& node, const LaneValues& a, const LaneValues& b, LaneValues& to) const {
  const auto sources = static_cast<std::uint8_t>(a.sources | b.sources);
  const bool has_offset = a.is_offset() || b.is_offset();
  if (a.is_uniform() && b.is_uniform()) {
    set_unknown(to, true, sources);
    to.known = known_bits(node, a, b) | ~node.all_ones();
    to.shared = isa::compute(node, a.shared, b.shared) & to.known;
    return;
  }
  // The lanes of an address are taken to share its upper half.
  if (has_offset && !is_linear(node.op, a, b)) return set_unknown(to, node.op == isa::Op::High, sources);
  const bool drops_high = node.op == isa::Op::Pair && has_offset;
  set_unknown(to, false, sources);
  to.known = a.known_lanes() & (drops_high ? all_ : b.known_lanes());
  to.has_offset = has_offset;
  if (to.known == 0) return;
  for (std::size_t lane = 0; lane < count_; ++lane)
    to.lanes[lane] = isa::compute(node, a.at(lane), drops_high ? 0 : b.at(lane));
  settle(to);
}

void LaneMath::blend(const LaneValues& mask, const LaneValues& a, const LaneValues& b, LaneValues& to) const {
  const std::uint64_t from_a = mask.shared & all_;
  const std::uint64_t from_b = ~mask.maybe_set() & all_;
  if (from_a == all_ || from_b == all_) {
    to = from_a == all_ ? a : b;
    to.sources |= mask.sources;
    return;
  }
  set_unknown(to, false, a.sources | b.sources | mask.sources | LaneValues::kLane);
  // Two offsets need not be the same.
  to.has_offset = a.is_offset();
  to.known = (from_a & a.known_lanes()) | (a.is_offset() || b.is_offset() ? 0 : from_b & b.known_lanes());
  for (std::size_t lane = 0; lane < count_; ++lane) {
    if (has_lane(to.known, lane)) to.lanes[lane] = has_lane(from_a, lane) ? a.at(lane) : b.at(lane);
  }
  settle(to);
}

void LaneMath::either(const LaneValues& a, const LaneValues& b, LaneValues& to) const {
  const auto sources = static_cast<std::uint8_t>(a.sources | b.sources);
  set_unknown(to, a.is_uniform() && b.is_uniform(), sources);
  if (to.is_uniform()) {
    to.known = a.known & b.known & ~(a.shared ^ b.shared);
    to.shared = a.shared & to.known;
    return;
  }
  const std::uint64_t known = a.known_lanes() & b.known_lanes() & all_;
  std::optional<std::uint32_t> apart;
  for (std::size_t lane = 0; lane < count_; ++lane) {
    if (!has_lane(known, lane)) continue;
    const auto here = static_cast<std::uint32_t>(b.at(lane) - a.at(lane));
    if (apart.value_or(here) != here) return set_unknown(to, false, sources);
    apart = here;
    to.lanes[lane] = a.at(lane);
  }
  to.known = known;
  to.has_offset = apart && (*apart != 0 || a.is_offset() || b.is_offset());
}

LaneValues LaneMath::compare(const isa::Node& node, const LaneValues& a, const LaneValues& b) const {
  LaneValues mask{.sources = static_cast<std::uint8_t>(a.sources | b.sources)};
  if (node.relation == isa::Relation::Other) return mask;
  if (a.is_uniform() && b.is_uniform()) {
    const bool differ =
        ((a.shared ^ b.shared) & a.known & b.known) != 0 && node.relation <= isa::Relation::Ne;
    if (differ || (a.is_exact() && b.is_exact()))
      return LaneValues::exactly(isa::holds(node, a.shared, b.shared) ? LaneValues::kAll : 0, mask.sources);
  }
  if (a.is_offset() || b.is_offset()) return mask;
  mask.known = a.known_lanes() & b.known_lanes();
  for (std::size_t lane = 0; lane < count_; ++lane)
    mask.shared |= isa::holds(node, a.at(lane), b.at(lane)) ? mask.known & std::uint64_t{1} << lane : 0;
  return mask;
}

}  // namespace pm4
