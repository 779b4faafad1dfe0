#pragma once

// The node that each register of a wave holds, at one point of the code.

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "cp/isa/node_builder.hpp"

namespace pm4::isa {

class WaveRegisters {
 public:
  /// The SGPRs come first, with all of EXEC at kExec. After the VGPRs are the lanes to which SGPRs are
  /// spilled.
  using Slots = std::vector<NodeId>;
  static constexpr std::size_t kSccSlot = kSgprCount;
  static constexpr std::size_t kFirstVgprSlot = kSccSlot + 1;
  static constexpr std::size_t kFirstLaneSlot = kFirstVgprSlot + 256;
  static constexpr bool is_vgpr(std::size_t slot) { return slot >= kFirstVgprSlot && slot < kFirstLaneSlot; }

  WaveRegisters(NodeBuilder& nodes, const FlowGraph& graph, std::uint32_t wave_size);

  NodeId exec() const { return slots[kExec]; }
  NodeId& scc() { return slots[kSccSlot]; }
  /// A VGPR as the lanes of EXEC see it. More than two dwords are kData.
  NodeId read(Operand operand, unsigned dwords = 1, std::uint32_t literal = 0);
  /// A value has one or two dwords, unless it is kData.
  void write(Operand operand, NodeId value, unsigned dwords = 1);
  /// Null if no instruction writes that lane alone.
  NodeId* lane(Operand vgpr, Operand number);
  /// In all its lanes. Those that SGPRs are spilled to stay.
  void forget(Operand vgpr) { slots[kFirstVgprSlot + vgpr - kVgpr0] = kData; }

  Slots slots;

 private:
  NodeId read_dword(Operand operand, std::uint32_t literal);
  void write_dword(Operand operand, NodeId value);

  NodeBuilder& nodes_;
  bool is_wave64_;
  std::map<std::pair<Operand, Operand>, std::size_t> lanes_;
};

}  // namespace pm4::isa
