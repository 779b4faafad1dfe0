#pragma once

// Adds the nodes of a program, and simplifies them as it does.

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "cp/isa/program.hpp"

namespace pm4::isa {

class NodeBuilder {
 public:
  /// The program has no nodes yet.
  explicit NodeBuilder(Program& program);

  const Node& operator[](NodeId id) const { return program_.nodes[id]; }
  NodeId add(const Node& node);
  NodeId constant(std::uint64_t value);
  NodeId uniform() { return add({.op = Op::Uniform, .is_uniform = true}); }
  std::optional<std::uint64_t> constant_of(NodeId id) const;

  /// For Op::Add and those after it.
  NodeId apply(Op op, NodeId a, NodeId b = kZero, bool is_wide = false);
  NodeId invert(NodeId a, bool is_wide) {
    return apply(Op::Xor, a, constant(Node{.is_wide = is_wide}.all_ones()), is_wide);
  }
  NodeId pair(NodeId low, NodeId high);
  NodeId compare(Relation relation, NodeId a, NodeId b, bool is_wide = false);
  NodeId select(NodeId condition, NodeId a, NodeId b, bool is_wide);
  NodeId blend(NodeId mask, NodeId a, NodeId b);
  /// Its inputs are to be filled in.
  NodeId phi(std::uint32_t block, bool is_uniform, bool is_wide = false);

  /// In which lanes a mask is set.
  Conditions::Id lanes_of(NodeId mask, unsigned depth = 0);
  void set_lanes(NodeId mask, Conditions::Id lanes);
  /// What a VGPR holds after the lanes of `exec` have written it.
  NodeId written(NodeId exec, NodeId value, NodeId old);
  /// A VGPR as some lanes see it, without what only other lanes have written.
  NodeId seen_by(Conditions::Id lanes, NodeId value, unsigned depth = 0);
  bool is_partial_write(NodeId id) const { return (*this)[id].op == Op::Blend && (*this)[id].value != 0; }

  Conditions conditions;

 private:
  std::optional<NodeId> simplified(const Node& node);
  Conditions::Id find_lanes(NodeId mask, unsigned depth);

  Program& program_;
  std::unordered_map<std::uint64_t, NodeId> constants_;
  std::unordered_map<std::uint64_t, NodeId> pairs_;
  std::unordered_map<NodeId, Conditions::Id> lanes_;
};

}  // namespace pm4::isa
