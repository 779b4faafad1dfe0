#pragma once

// A shader's code, analysed once: how it computes each address and condition from what it is given.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "cp/isa/code_summary.hpp"
#include "cp/isa/conditions.hpp"
#include "cp/isa/flow_graph.hpp"
#include "cp/isa/node.hpp"

namespace pm4::isa {

/// An instruction that accesses memory or the LDS. The parts of an address that it lacks are kZero.
struct Site {
  Instruction instruction;
  std::uint32_t block = 0;
  NodeId exec = kZero;
  std::array<NodeId, 8> descriptor{kZero, kZero, kZero, kZero, kZero, kZero, kZero, kZero};
  NodeId pointer = kZero;  ///< Of 64 bits. GFX6 and GFX7 can add one to a descriptor's address.
  NodeId index = kZero;
  NodeId offset = kZero;
  NodeId scalar_offset = kZero;
  std::vector<Guard> guards;  ///< It runs only if these hold.
  bool has_other_guards = false;

  bool is_scalar() const { return instruction.format == Format::Smem; }
  bool is_in_memory() const { return instruction.space != Space::Lds && instruction.space != Space::Gds; }
  bool reads() const { return instruction.action() != Action::Store; }
  bool writes() const {
    return instruction.action() == Action::Store || instruction.action() == Action::Atomic;
  }
};

/// Where the source had an `if`, or a loop's condition.
struct Fork {
  std::uint32_t at = 0;
  std::uint32_t block = 0;
  bool is_jump = false;       ///< The whole wave jumps. Otherwise EXEC loses the lanes that do not go on.
  std::vector<NodeId> tests;  ///< Those that decide which lanes do.
  /// Where there are none, as when the compiler has worked the mask out: EXEC before and after.
  NodeId before = kZero;
  NodeId after = kZero;
};

/// An instruction of the vector ALU that does more than move.
struct Arithmetic {
  const Opcode* opcode = nullptr;  ///< Null if it is not known.
  std::uint32_t block = 0;
  NodeId exec = kZero;
  NodeId result = kData;
};

struct BlockValues {
  NodeId first = 0;  ///< The nodes that it computes.
  NodeId end = 0;
  NodeId jumps = kZero;       ///< Not 0 if it goes on at its second successor.
  std::uint32_t same_as = 0;  ///< The first block of its loop that runs under the same condition.
};

/// To another part of the shader: from a prolog, to an epilog, or to the second half of a merged stage.
struct Handover {
  NodeId target = kZero;
  std::array<NodeId, kVcc> sgprs{};
};

struct Program {
  CodeSummary summary;
  bool calls = false;
  std::uint32_t wave_size = 64;
  std::vector<Block> blocks;
  std::vector<BlockValues> block_values;
  std::vector<Node> nodes;  ///< Each follows its operands, but for the inputs of a loop's phis.
  std::vector<NodeId> phi_inputs;
  std::vector<Site> sites;  ///< These three are in the order of the blocks.
  std::vector<Fork> forks;
  std::vector<Arithmetic> arithmetic;
  std::vector<Handover> handovers;

  /// Takes any dwords. The wave size is 32 or 64.
  /// With `for_writes`, code that can write no memory gets only its summary.
  static Program of(std::span<const std::uint32_t> code, Gpu gpu, std::uint32_t wave_size,
                    bool for_writes = false);

  /// One for each predecessor of its block.
  std::span<const NodeId> inputs_of(const Node& phi) const {
    return std::span{phi_inputs}.subspan(phi.a, blocks[phi.value].predecessors.size());
  }
  bool is_loop_phi(const Node& node) const { return node.op == Op::Phi && blocks[node.value].is_header(); }
  std::uint64_t all_lanes() const { return ~std::uint64_t{0} >> (64 - wave_size); }
};

}  // namespace pm4::isa
