#include "cp/isa/node_builder.hpp"

#include <utility>

namespace pm4::isa {

NodeBuilder::NodeBuilder(Program& program) : program_(program) {
  add({});
  constant(0);
}

NodeId NodeBuilder::add(const Node& node) {
  program_.nodes.push_back(node);
  return static_cast<NodeId>(program_.nodes.size() - 1);
}

NodeId NodeBuilder::constant(std::uint64_t value) {
  const auto [found, is_new] = constants_.try_emplace(value);
  if (is_new) found->second = add({.op = Op::Constant, .is_uniform = true, .value = value});
  return found->second;
}

std::optional<std::uint64_t> NodeBuilder::constant_of(NodeId id) const {
  return (*this)[id].op == Op::Constant ? std::optional{(*this)[id].value} : std::nullopt;
}

std::optional<NodeId> NodeBuilder::simplified(const Node& node) {
  const Node a = (*this)[node.a];
  const std::optional<std::uint64_t> b = constant_of(node.b);
  if (a.op == Op::Constant && b) return constant(compute(node, a.value, *b));
  switch (node.op) {
    case Op::Low:
    case Op::High:
      if (a.op == Op::Pair) return node.op == Op::Low ? a.a : a.b;
      // A choice between two descriptors is made a pair of dwords at a time.
      if (a.op == Op::Select && (*this)[a.a].op == Op::Pair && (*this)[a.b].op == Op::Pair)
        return select(a.c, apply(node.op, a.a), apply(node.op, a.b), false);
      return node.a == kData ? std::optional{kData} : std::nullopt;
    case Op::And:
      if (b == 0U) return kZero;
      // The low half of a register of which only that was written.
      if (b && *b <= 0xffff && a.op == Op::Or && (*this)[a.b].op == Op::And &&
          constant_of((*this)[a.b].b) == 0xffff0000) {
        return apply(Op::And, a.a, node.b);
      }
      return b == node.all_ones() ? std::optional{node.a} : std::nullopt;
    case Op::Add:
    case Op::Sub:
    case Op::Or:
    case Op::Xor:
    case Op::Shl:
    case Op::Shr:
    case Op::Sar: return b == 0U ? std::optional{node.a} : std::nullopt;
    case Op::ToFloat:
    case Op::Reciprocal:
    case Op::MulFloat:
    case Op::ToUnsigned: return node.a == kData || node.b == kData ? std::optional{kData} : std::nullopt;
    default: return std::nullopt;
  }
}

NodeId NodeBuilder::apply(Op op, NodeId a, NodeId b, bool is_wide) {
  Node node{.op = op,
            .is_wide = is_wide,
            .is_uniform = (*this)[a].is_uniform && (*this)[b].is_uniform,
            .a = a,
            .b = b};
  if (constant_of(a) && (op == Op::Add || op == Op::Mul || node.is_bitwise())) std::swap(node.a, node.b);
  const std::optional<NodeId> simpler = simplified(node);
  return simpler ? *simpler : add(node);
}

NodeId NodeBuilder::pair(NodeId low, NodeId high) {
  const Node first = (*this)[low];
  const Node second = (*this)[high];
  if (first.op == Op::Low && second.op == Op::High && first.a == second.a) return first.a;
  if (low == kData && high == kData) return kData;
  // A mask must be one node, however often it is read.
  const auto [found, is_new] = pairs_.try_emplace(std::uint64_t{high} << 32 | low);
  if (is_new) found->second = apply(Op::Pair, low, high, true);
  return found->second;
}

NodeId NodeBuilder::compare(Relation relation, NodeId a, NodeId b, bool is_wide) {
  const Node node{
      .op = Op::Compare, .relation = relation, .is_wide = is_wide, .is_uniform = true, .a = a, .b = b};
  if (relation == Relation::Other) return uniform();
  if (constant_of(a) && constant_of(b))
    return constant(holds(node, (*this)[a].value, (*this)[b].value) ? 1 : 0);
  // Compilers keep a condition in an SGPR, and bring it back.
  const Node first = (*this)[a];
  if (relation == Relation::Ne && b == kZero && first.op == Op::Select && first.b == kZero &&
      constant_of(first.a).value_or(0) != 0) {
    return first.c;
  }
  return add(node);
}

NodeId NodeBuilder::select(NodeId condition, NodeId a, NodeId b, bool is_wide) {
  if (const auto known = constant_of(condition)) return *known != 0 ? a : b;
  return a == b ? a
                : add({.op = Op::Select,
                       .is_wide = is_wide,
                       .is_uniform = true,
                       .a = a,
                       .b = b,
                       .c = condition});
}

NodeId NodeBuilder::blend(NodeId mask, NodeId a, NodeId b) {
  if (mask == kZero) return b;
  return a == b ? a : add({.op = Op::Blend, .a = a, .b = b, .c = mask});
}

NodeId NodeBuilder::phi(std::uint32_t block, bool is_uniform, bool is_wide) {
  const auto first = static_cast<NodeId>(program_.phi_inputs.size());
  program_.phi_inputs.resize(first + program_.blocks[block].predecessors.size(), kData);
  return add({.op = Op::Phi, .is_wide = is_wide, .is_uniform = is_uniform, .a = first, .value = block});
}

void NodeBuilder::set_lanes(NodeId mask, Conditions::Id lanes) { lanes_[mask] = lanes; }

Conditions::Id NodeBuilder::lanes_of(NodeId mask, unsigned depth) {
  if (const auto found = lanes_.find(mask); found != lanes_.end()) return found->second;
  const Conditions::Id lanes = find_lanes(mask, depth);
  return lanes_[mask] = lanes;
}

Conditions::Id NodeBuilder::find_lanes(NodeId mask, unsigned depth) {
  constexpr unsigned kMaxDepth = 64;
  const Node node = (*this)[mask];
  if (mask == kZero) return Conditions::kNever;
  if (node.op == Op::AllLanes || constant_of(mask) == program_.all_lanes()) return Conditions::kAlways;
  const auto of = [&](NodeId other) { return lanes_of(other, depth + 1); };
  if (depth < kMaxDepth && node.op == Op::Test) {
    const Conditions::Id exec = of(node.c);
    return conditions.both(exec, conditions.variable(mask));
  }
  if (depth >= kMaxDepth || (!node.is_bitwise() && node.op != Op::Select)) return conditions.variable(mask);
  const Conditions::Id a = of(node.a);
  const Conditions::Id b = of(node.b);
  if (node.op == Op::Select) return conditions.choose(of(node.c), a, b);
  if (node.op == Op::Xor) return conditions.choose(a, conditions.opposite(b), b);
  return node.op == Op::And ? conditions.both(a, b) : conditions.either(a, b);
}

NodeId NodeBuilder::written(NodeId exec, NodeId value, NodeId old) {
  const Conditions::Id lanes = lanes_of(exec);
  if (lanes == Conditions::kAlways) return value;
  while (is_partial_write(old) && conditions.implies(lanes_of((*this)[old].c), lanes)) old = (*this)[old].b;
  return value == old ? value : add({.op = Op::Blend, .a = value, .b = old, .c = exec, .value = 1});
}

NodeId NodeBuilder::seen_by(Conditions::Id lanes, NodeId value, unsigned depth) {
  constexpr unsigned kMaxDepth = 6;
  if (!is_partial_write(value) || depth == kMaxDepth) return value;
  const Node node = (*this)[value];
  const Conditions::Id writers = lanes_of(node.c);
  if (conditions.implies(lanes, writers)) return node.a;
  const Conditions::Id others = conditions.choose(writers, Conditions::kNever, lanes);
  const NodeId rest = seen_by(others, node.b, depth + 1);
  if (others == lanes || rest == node.a) return rest;
  return rest == node.b ? value : blend(node.c, node.a, rest);
}

}  // namespace pm4::isa
