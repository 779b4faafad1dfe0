#include "cp/isa/alu.hpp"

namespace pm4::isa {
namespace {

std::optional<Op> same_op(Action action) {
  switch (action) {
    case Action::Add: return Op::Add;
    case Action::Sub: return Op::Sub;
    case Action::MulHiU: return Op::MulHiU;
    case Action::MulHiI: return Op::MulHiI;
    case Action::Shl: return Op::Shl;
    case Action::Shr: return Op::Shr;
    case Action::Sar: return Op::Sar;
    case Action::And: return Op::And;
    case Action::Or: return Op::Or;
    case Action::Xor: return Op::Xor;
    case Action::MinU: return Op::MinU;
    case Action::MaxU: return Op::MaxU;
    case Action::MinI: return Op::MinI;
    case Action::MaxI: return Op::MaxI;
    case Action::ToFloat: return Op::ToFloat;
    case Action::Reciprocal: return Op::Reciprocal;
    case Action::MulFloat: return Op::MulFloat;
    case Action::ToUnsigned: return Op::ToUnsigned;
    default: return std::nullopt;
  }
}

/// Its bit in the mask of v_cmp_class.
unsigned class_of_float(std::uint64_t bits, bool is_half) {
  const unsigned mantissa_bits = is_half ? 10 : 23;
  const std::uint64_t largest = is_half ? 31 : 255;
  const std::uint64_t exponent = bits >> mantissa_bits & largest;
  const std::uint64_t mantissa = bits & ((std::uint64_t{1} << mantissa_bits) - 1);
  if (exponent == largest && mantissa != 0) return static_cast<unsigned>(mantissa >> (mantissa_bits - 1));
  const unsigned size = exponent == largest ? 3 : exponent != 0 ? 2 : mantissa != 0 ? 1 : 0;
  return (bits >> (is_half ? 15 : 31) & 1) != 0 ? 5 - size : 6 + size;
}

class Alu {
 public:
  Alu(NodeBuilder& nodes, bool is_wide) : nodes_(nodes), is_wide_(is_wide) {}

  std::optional<NodeId> arithmetic(const Opcode& opcode, NodeId a, NodeId b, NodeId c) {
    switch (opcode.action) {
      case Action::Move: return a;
      case Action::Mul: return op(Op::Add, op(Op::Mul, a, b), c);
      case Action::Mul24U: return op(Op::Add, op(Op::Mul24, a, b), c);
      case Action::Mul24I: return op(Op::Add, op(Op::Mul, field(a, 0, 24, true), field(b, 0, 24, true)), c);
      case Action::MulWideU: return op(Op::Add, op(Op::Mul, nodes_.pair(a, kZero), nodes_.pair(b, kZero)), c);
      case Action::MulWideI: return op(Op::Add, op(Op::Mul, extended(a), extended(b)), c);
      case Action::ShlAdd: return op(Op::Add, op(Op::Shl, a, b), c);
      case Action::AddShl: return op(Op::Shl, op(Op::Add, a, b), c);
      case Action::Add3: return op(Op::Add, op(Op::Add, a, b), c);
      case Action::XorAdd: return op(Op::Add, op(Op::Xor, a, b), c);
      case Action::ScaledAdd: return op(Op::Add, op(Op::Shl, a, number(opcode.count)), b);
      case Action::Med3U: return op(Op::MaxU, op(Op::MinU, a, b), op(Op::MinU, op(Op::MaxU, a, b), c));
      case Action::Med3I: return op(Op::MaxI, op(Op::MinI, a, b), op(Op::MinI, op(Op::MaxI, a, b), c));
      case Action::Min3U: return op(Op::MinU, op(Op::MinU, a, b), c);
      case Action::Min3I: return op(Op::MinI, op(Op::MinI, a, b), c);
      case Action::Max3U: return op(Op::MaxU, op(Op::MaxU, a, b), c);
      case Action::Max3I: return op(Op::MaxI, op(Op::MaxI, a, b), c);
      case Action::MaxMinU: return op(Op::MinU, op(Op::MaxU, a, b), c);
      case Action::MaxMinI: return op(Op::MinI, op(Op::MaxI, a, b), c);
      case Action::MinMaxU: return op(Op::MaxU, op(Op::MinU, a, b), c);
      case Action::MinMaxI: return op(Op::MaxI, op(Op::MinI, a, b), c);
      case Action::Abs: return op(Op::MaxI, a, op(Op::Sub, kZero, a));
      default: return logic(opcode.action, a, b, c);
    }
  }

  /// The scalar ALU has the offset and the width in one source.
  std::optional<NodeId> extract(bool is_signed, bool is_scalar, NodeId a, NodeId b, NodeId c) {
    const auto offset = nodes_.constant_of(b);
    const auto width = is_scalar ? offset : nodes_.constant_of(c);
    if (!offset || !width || is_wide_) return std::nullopt;
    return field(a, *offset & 31, is_scalar ? *width >> 16 & 127 : *width & 31, is_signed);
  }

 private:
  std::optional<NodeId> logic(Action action, NodeId a, NodeId b, NodeId c) {
    switch (action) {
      case Action::Not: return invert(a);
      case Action::AndNot: return op(Op::And, a, invert(b));
      case Action::OrNot: return op(Op::Or, a, invert(b));
      case Action::NotAnd: return op(Op::And, invert(a), b);
      case Action::NotOr: return op(Op::Or, invert(a), b);
      case Action::Nand: return invert(op(Op::And, a, b));
      case Action::Nor: return invert(op(Op::Or, a, b));
      case Action::Xnor: return invert(op(Op::Xor, a, b));
      case Action::ShlOr: return op(Op::Or, op(Op::Shl, a, b), c);
      case Action::AndOr: return op(Op::Or, op(Op::And, a, b), c);
      case Action::Or3: return op(Op::Or, op(Op::Or, a, b), c);
      case Action::Xor3: return op(Op::Xor, op(Op::Xor, a, b), c);
      case Action::Bfm: return op(Op::Shl, op(Op::Sub, op(Op::Shl, number(1), a), number(1)), b);
      case Action::Bfi: return op(Op::Or, op(Op::And, a, b), op(Op::And, invert(a), c));
      case Action::AlignBit:
        return op(Op::Low, nodes_.apply(Op::Shr, nodes_.pair(b, a), op(Op::And, c, number(31)), true), kZero);
      case Action::BitSet0: return op(Op::And, b, invert(op(Op::Shl, number(1), a)));
      case Action::BitSet1: return op(Op::Or, b, op(Op::Shl, number(1), a));
      case Action::Reverse: return reversed(a);
      case Action::Sext8: return field(a, 0, 8, true);
      case Action::Sext16: return field(a, 0, 16, true);
      case Action::PackLL: return pack(a, 0, b, 0);
      case Action::PackLH: return pack(a, 0, b, 16);
      case Action::PackHL: return pack(a, 16, b, 0);
      case Action::PackHH: return pack(a, 16, b, 16);
      default: return std::nullopt;
    }
  }

  /// Compilers make large constants from small ones so.
  std::optional<NodeId> reversed(NodeId a) {
    const std::optional<std::uint64_t> value = nodes_.constant_of(a);
    if (!value) return std::nullopt;
    std::uint64_t result = 0;
    for (unsigned bit = 0; bit < (is_wide_ ? 64U : 32U); ++bit) result = result << 1 | (*value >> bit & 1);
    return number(result);
  }

  NodeId op(Op which, NodeId a, NodeId b) { return nodes_.apply(which, a, b, is_wide_); }
  NodeId number(std::uint64_t value) { return nodes_.constant(value); }
  NodeId invert(NodeId a) { return nodes_.invert(a, is_wide_); }
  NodeId extended(NodeId a) { return nodes_.pair(a, nodes_.apply(Op::Sar, a, number(31))); }
  NodeId field(NodeId a, std::uint64_t offset, std::uint64_t width, bool is_signed) {
    return bit_field(nodes_, a, static_cast<unsigned>(offset), static_cast<unsigned>(width), is_signed);
  }
  NodeId pack(NodeId low, unsigned low_at, NodeId high, unsigned high_at) {
    return op(Op::Or, field(low, low_at, 16, false),
              op(Op::Shl, field(high, high_at, 16, false), number(16)));
  }

  NodeBuilder& nodes_;
  bool is_wide_;
};

}  // namespace

NodeId bit_field(NodeBuilder& nodes, NodeId value, unsigned offset, unsigned width, bool is_signed) {
  if (width == 0) return kZero;
  if (offset + width >= 32) return nodes.apply(is_signed ? Op::Sar : Op::Shr, value, nodes.constant(offset));
  if (!is_signed)
    return nodes.apply(Op::And, nodes.apply(Op::Shr, value, nodes.constant(offset)),
                       nodes.constant((1U << width) - 1));
  return nodes.apply(Op::Sar, nodes.apply(Op::Shl, value, nodes.constant(32 - offset - width)),
                     nodes.constant(32 - width));
}

std::optional<NodeId> alu_result(NodeBuilder& nodes, const Opcode& opcode, bool is_scalar,
                                 const Sources& sources) {
  const auto [a, b, c] = sources;
  const bool is_wide = opcode.result() == '2';
  if (const std::optional<Op> op = same_op(opcode.action)) return nodes.apply(*op, a, b, is_wide);
  Alu alu{nodes, is_wide};
  if (opcode.action == Action::BfeU || opcode.action == Action::BfeI)
    return alu.extract(opcode.action == Action::BfeI, is_scalar, a, b, c);
  return alu.arithmetic(opcode, a, b, c);
}

Node comparison(NodeBuilder& nodes, const Opcode& opcode, const Sources& sources) {
  const auto make = [&](Relation relation, NodeId a, NodeId b) {
    return Node{.relation = relation, .is_wide = opcode.source(0) == '2', .is_uniform = true, .a = a, .b = b};
  };
  const NodeId a = sources[0];
  const NodeId b = sources[1];
  const auto bit = [&] { return nodes.apply(Op::And, nodes.apply(Op::Shr, a, b), nodes.constant(1)); };
  switch (opcode.action) {
    case Action::Eq: return make(Relation::Eq, a, b);
    case Action::Ne: return make(Relation::Ne, a, b);
    case Action::LtU: return make(Relation::LtU, a, b);
    case Action::LeU: return make(Relation::LeU, a, b);
    case Action::GtU: return make(Relation::LtU, b, a);
    case Action::GeU: return make(Relation::LeU, b, a);
    case Action::LtI: return make(Relation::LtI, a, b);
    case Action::LeI: return make(Relation::LeI, a, b);
    case Action::GtI: return make(Relation::LtI, b, a);
    case Action::GeI: return make(Relation::LeI, b, a);
    case Action::BitIs0: return make(Relation::Eq, bit(), kZero);
    case Action::BitIs1: return make(Relation::Ne, bit(), kZero);
    case Action::Class:
      // ACO tests a bit of the second source so.
      if (const auto value = nodes.constant_of(a))
        return make(Relation::Ne,
                    bit_field(nodes, b, class_of_float(*value, opcode.source(0) == 'h'), 1, false), kZero);
      [[fallthrough]];
    default: return make(Relation::Other, a, b);
  }
}

}  // namespace pm4::isa
