#pragma once

// The blocks and loops of a shader.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <pm4/units.hpp>

#include "cp/isa/instruction.hpp"

namespace pm4::isa {

inline constexpr std::uint32_t kNoBlock = 0xffffffff;

struct Block {
  std::uint32_t first = 0;  ///< Its instructions.
  std::uint32_t end = 0;
  /// The next one, and the target of its branch.
  std::array<std::uint32_t, 2> successors{kNoBlock, kNoBlock};
  std::vector<std::uint32_t> predecessors;  ///< In order, so those that close a loop come last.
  std::uint32_t loop = kNoBlock;            ///< The header of the innermost loop that holds it.
  std::uint32_t outer_loop = kNoBlock;      ///< For a header: that of the loop around its own.
  std::uint32_t loop_end = 0;               ///< For a header: the first block after its loop.

  bool is_header() const { return loop_end != 0; }
};

/// What can be reached from the first instruction. Only an edge that closes a loop leads to an earlier block,
/// and the blocks of a loop are together.
struct FlowGraph {
  std::vector<Instruction> instructions;
  std::vector<Block> blocks;  ///< Empty if there are too many, or a loop has two ways in.
  Dwords size;
  bool runs_off_end = false;
  /// No path leaves the code, or meets an instruction that may do anything.
  bool is_complete = true;

  static FlowGraph of(std::span<const std::uint32_t> code, Gpu gpu);
};

}  // namespace pm4::isa
