#pragma once

// The integer arithmetic of the scalar and the vector ALU, as nodes.

#include <array>
#include <optional>

#include "cp/isa/node_builder.hpp"

namespace pm4::isa {

using Sources = std::array<NodeId, 3>;

/// The result of an action from Move to ToUnsigned, but for those that use SCC or a mask. Sources that it
/// lacks are kZero. Empty for any other action.
std::optional<NodeId> alu_result(NodeBuilder& nodes, const Opcode& opcode, bool is_scalar,
                                 const Sources& sources);

/// `width` bits from `offset`, both constants.
NodeId bit_field(NodeBuilder& nodes, NodeId value, unsigned offset, unsigned width, bool is_signed);

/// A comparison of any kind, with neither its op nor its lanes set.
Node comparison(NodeBuilder& nodes, const Opcode& opcode, const Sources& sources);

}  // namespace pm4::isa
