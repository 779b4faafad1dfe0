#pragma once

// The values that a shader computes, in static single assignment form.

#include <cstdint>

namespace pm4::isa {

using NodeId = std::uint32_t;
/// Any value, which may differ between lanes: what is loaded, and what is computed from it in ways that no
/// address needs.
inline constexpr NodeId kData = 0;
inline constexpr NodeId kZero = 1;

enum class Op : std::uint8_t {
  Data,
  Uniform,  ///< Any value, but one for all lanes.
  Constant,
  Sgpr,  ///< The register `value`, as the shader starts.
  Vgpr,
  AllLanes,   ///< EXEC, as it starts.
  Pc,         ///< `value` bytes into the code.
  Load,       ///< The dword `value` of the scalar load Program::sites[a].
  Phi,        ///< In the block `value`. Its inputs start at Program::phi_inputs[a].
  Select,     ///< `a` if the scalar `c` is not 0, or else `b`.
  Blend,      ///< `a` in the lanes of the mask `c`, and `b` in the others.
  Compare,    ///< 1 or 0.
  Test,       ///< The mask of the lanes of `c` in which the comparison holds.
  FirstLane,  ///< `a` in the first lane of `c`.
  CountLow,   ///< How many bits of `a` are set for the lanes below, among the first 32.
  CountHigh,
  // The rest are functions of `a` and `b` within a lane.
  // clang-format off
  Add, Sub, Mul, Mul24, MulHiU, MulHiI, Shl, Shr, Sar, And, Or, Xor, MinU, MaxU, MinI, MaxI, Low, High, Pair,
  ToFloat, Reciprocal, MulFloat, ToUnsigned,
  // clang-format on
};

enum class Relation : std::uint8_t { Other, Eq, Ne, LtU, LeU, LtI, LeI };

struct Node {
  Op op = Op::Data;
  Relation relation = Relation::Other;
  bool is_wide = false;  ///< It works on 64 bits. A comparison's operands have them.
  bool is_uniform = false;
  NodeId a = kZero;
  NodeId b = kZero;
  NodeId c = kZero;
  std::uint64_t value = 0;

  bool has_operands() const { return op >= Op::Select; }
  bool is_bitwise() const { return op >= Op::And && op <= Op::Xor; }
  std::uint64_t all_ones() const { return is_wide ? ~std::uint64_t{0} : 0xffffffff; }
};

/// For Op::Add and those after it.
std::uint64_t compute(const Node& node, std::uint64_t a, std::uint64_t b);
/// For a comparison whose relation is not Other.
bool holds(const Node& node, std::uint64_t a, std::uint64_t b);

}  // namespace pm4::isa
