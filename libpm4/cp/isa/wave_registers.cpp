#include "cp/isa/wave_registers.hpp"

#include <array>

namespace pm4::isa {
namespace {

// Constants that need no literal.
constexpr Operand kInlineZero = 128;
constexpr Operand kInlineLargest = 192;
constexpr Operand kInlineSmallest = 208;
constexpr std::array<std::uint32_t, 9> kFloatBits{0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000,
                                                  0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};

constexpr bool is_inline_integer(Operand operand) {
  return operand >= kInlineZero && operand <= kInlineSmallest;
}
constexpr std::uint64_t inline_integer(Operand operand) {
  return static_cast<std::uint64_t>(operand <= kInlineLargest ? operand - kInlineZero
                                                              : kInlineLargest - operand);
}

}  // namespace

WaveRegisters::WaveRegisters(NodeBuilder& nodes, const FlowGraph& graph, std::uint32_t wave_size)
    : nodes_(nodes), is_wave64_(wave_size == 64) {
  constexpr std::size_t kMaxSpills = 512;
  constexpr std::uint64_t kIdVgprs = 3;
  for (const Instruction& instruction : graph.instructions) {
    if (instruction.action() == Action::WriteLane && is_inline_integer(instruction.sources[1]) &&
        lanes_.size() < kMaxSpills) {
      lanes_.try_emplace({instruction.result, instruction.sources[1]}, kFirstLaneSlot + lanes_.size());
    }
  }
  slots.resize(kFirstLaneSlot + lanes_.size(), kData);
  for (std::uint64_t i = 0; i < kNull; ++i)
    slots[i] = nodes.add({.op = Op::Sgpr, .is_uniform = true, .value = i});
  slots[kNull] = slots[kExec + 1] = kZero;
  slots[kExec] = nodes.add({.op = Op::AllLanes, .is_wide = is_wave64_, .is_uniform = true});
  scc() = nodes.uniform();
  for (std::uint64_t i = 0; i < kIdVgprs; ++i)
    slots[kFirstVgprSlot + i] = nodes.add({.op = Op::Vgpr, .value = i});
}

NodeId* WaveRegisters::lane(Operand vgpr, Operand number) {
  const auto found = lanes_.find({vgpr, number});
  return found == lanes_.end() ? nullptr : &slots[found->second];
}

NodeId WaveRegisters::read_dword(Operand operand, std::uint32_t literal) {
  if (operand >= kVgpr0) {
    const std::size_t slot = kFirstVgprSlot + operand - kVgpr0;
    if (!is_vgpr(slot)) return kData;
    return nodes_.is_partial_write(slots[slot]) ? nodes_.seen_by(nodes_.lanes_of(exec()), slots[slot])
                                                : slots[slot];
  }
  if (is_wave64_ && operand >> 1 == kExec >> 1)
    return nodes_.apply(operand == kExec ? Op::Low : Op::High, exec());
  if (operand < kSgprCount) return slots[operand];
  if (is_inline_integer(operand)) return nodes_.constant(inline_integer(operand) & 0xffffffff);
  if (operand >= kInlineFloats && operand < kInlineFloats + kFloatBits.size())
    return nodes_.constant(kFloatBits[operand - kInlineFloats]);
  return operand == kLiteral ? nodes_.constant(literal) : operand == kScc ? scc() : nodes_.uniform();
}

NodeId WaveRegisters::read(Operand operand, unsigned dwords, std::uint32_t literal) {
  if (dwords == 1 || operand == kLiteral || operand == kNull) return read_dword(operand, literal);
  if (dwords > 2) return kData;
  if (operand == kExec && is_wave64_) return exec();
  if (is_inline_integer(operand)) return nodes_.constant(inline_integer(operand));
  if (operand >= kSgprCount - 1 && operand < kVgpr0) return nodes_.uniform();
  const NodeId low = read_dword(operand, 0);
  return nodes_.pair(low, read_dword(static_cast<Operand>(operand + 1), 0));
}

void WaveRegisters::write_dword(Operand operand, NodeId value) {
  if (operand >= kVgpr0) {
    const std::size_t slot = kFirstVgprSlot + operand - kVgpr0;
    if (!is_vgpr(slot)) return;
    slots[slot] = nodes_.written(exec(), value, slots[slot]);
    for (auto at = lanes_.lower_bound({operand, 0}); at != lanes_.end() && at->first.first == operand; ++at)
      slots[at->second] = kData;
    return;
  }
  if (operand >= kSgprCount || operand == kNull) return;
  if (value == kData) value = nodes_.uniform();
  if (is_wave64_ && operand >= kExec) {
    const NodeId other = read_dword(operand ^ 1, 0);
    slots[kExec] = operand == kExec ? nodes_.pair(value, other) : nodes_.pair(other, value);
  } else if (operand <= kExec) {
    slots[operand] = value;
  }
}

void WaveRegisters::write(Operand operand, NodeId value, unsigned dwords) {
  if (operand == kNull) return;
  if (dwords == 2 && operand == kExec && is_wave64_) {
    slots[kExec] = value == kData ? nodes_.uniform() : value;
    return;
  }
  for (unsigned i = 0; i < dwords; ++i) {
    const NodeId part =
        dwords == 1 || value == kData ? value : nodes_.apply(i == 0 ? Op::Low : Op::High, value);
    write_dword(static_cast<Operand>(operand + i), part);
  }
}

}  // namespace pm4::isa
