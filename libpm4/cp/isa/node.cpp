#include "cp/isa/node.hpp"

#include <algorithm>
#include <bit>

namespace pm4::isa {
namespace {

std::int64_t as_signed(const Node& node, std::uint64_t value) {
  return node.is_wide ? static_cast<std::int64_t>(value) : static_cast<std::int32_t>(value);
}
float as_float(std::uint64_t value) { return std::bit_cast<float>(static_cast<std::uint32_t>(value)); }
std::uint64_t from_float(float value) { return std::bit_cast<std::uint32_t>(value); }

std::uint64_t to_unsigned(float value) {
  constexpr float kLimit = 0x1p32F;
  return value >= kLimit ? 0xffffffff : value > 0 ? static_cast<std::uint32_t>(value) : 0;
}

std::uint64_t unmasked(const Node& node, std::uint64_t a, std::uint64_t b) {
  const std::uint64_t shift = b & (node.is_wide ? 63 : 31);
  switch (node.op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Mul24: return (a & 0xffffff) * (b & 0xffffff);
    case Op::MulHiU: return a * b >> 32;
    case Op::MulHiI: return static_cast<std::uint64_t>(as_signed(node, a) * as_signed(node, b)) >> 32;
    case Op::Shl: return a << shift;
    case Op::Shr: return a >> shift;
    case Op::Sar: return static_cast<std::uint64_t>(as_signed(node, a) >> shift);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::MinU: return std::min(a, b);
    case Op::MaxU: return std::max(a, b);
    case Op::MinI: return as_signed(node, a) < as_signed(node, b) ? a : b;
    case Op::MaxI: return as_signed(node, a) < as_signed(node, b) ? b : a;
    case Op::High: return a >> 32;
    case Op::Pair: return a | b << 32;
    case Op::ToFloat: return from_float(static_cast<float>(a));
    case Op::Reciprocal: return as_float(a) == 0 ? 0x7f800000 : from_float(1 / as_float(a));
    case Op::MulFloat: return from_float(as_float(a) * as_float(b));
    case Op::ToUnsigned: return to_unsigned(as_float(a));
    default: return a;
  }
}

}  // namespace

std::uint64_t compute(const Node& node, std::uint64_t a, std::uint64_t b) {
  return unmasked(node, a, b) & node.all_ones();
}

bool holds(const Node& node, std::uint64_t a, std::uint64_t b) {
  switch (node.relation) {
    case Relation::Eq: return a == b;
    case Relation::LtU: return a < b;
    case Relation::LeU: return a <= b;
    case Relation::LtI: return as_signed(node, a) < as_signed(node, b);
    case Relation::LeI: return as_signed(node, a) <= as_signed(node, b);
    default: return a != b;
  }
}

}  // namespace pm4::isa
