#include "cp/order/agents.hpp"

#include <array>

namespace pm4 {
namespace {

// Who uses L2 is as si_barrier_after_internal_op() in Mesa's si_barrier.c lists it.

CacheSet l2_if(bool condition) { return condition ? CacheSet{Cache::L2} : CacheSet{}; }

bool is_between(Generation generation, Generation first) {
  return generation >= first && generation < Generation::Gfx12;
}

CacheSet shader_caches(Cache nearest, Generation generation) {
  return CacheSet{nearest, Cache::L2} | (caches_of({generation, Queue::Compute}) & CacheSet{Cache::Gl1});
}

/// On GFX7 and GFX8, each address of a packet has a selector that can send it through L2.
bool selects_l2(const Packet& packet, bool writes) {
  switch (packet.kind()) {
    case PacketKind::DmaData:
      return writes ? packet.field<DmaDstSel>(FieldId::DstSel) == DmaDstSel::DstAddrUsingL2
                    : packet.field<DmaSrcSel>(FieldId::SrcSel) == DmaSrcSel::SrcAddrUsingL2;
    case PacketKind::CopyData:
      return writes ? packet.field<CopyDstSel>(FieldId::DstSel) == CopyDstSel::TcL2
                    : packet.field<CopySrcSel>(FieldId::SrcSel) == CopySrcSel::TcL2;
    case PacketKind::WriteData: return packet.field<WriteDstSel>(FieldId::DstSel) == WriteDstSel::TcL2;
    default: return packet.kind() == PacketKind::AtomicMem;
  }
}

CacheSet command_processor_caches(const Packet& packet, bool writes) {
  const Generation generation = packet.target().generation;
  if (generation >= Generation::Gfx9) return l2_if(generation < Generation::Gfx12);
  return l2_if(generation >= Generation::Gfx7 && selects_l2(packet, writes));
}

}  // namespace

std::string_view name_of(Agent agent) {
  constexpr std::array kNames{"vertex_shader", "pixel_shader", "compute_shader", "color_target",
                              "depth_target",  "index_fetch",  "arguments",      "packet",
                              "dma",           "event"};
  return kNames[static_cast<std::size_t>(agent)];
}

MemoryPath vector_path(Agent shader, Generation generation) {
  return {shader, shader_caches(Cache::Vector, generation)};
}

MemoryPath path_of(const WorkAccess& access, Generation generation) {
  using Unit = WorkAccess::Unit;
  const CacheSet behind_targets = l2_if(generation >= Generation::Gfx9);
  const Agent shader = shader_agent(access.stage.value_or(Stage::Vs));
  switch (access.unit) {
    case Unit::Color: return {Agent::ColourTarget, CacheSet{Cache::Colour} | behind_targets};
    case Unit::Depth:
    case Unit::Stencil: return {Agent::DepthTarget, CacheSet{Cache::Depth} | behind_targets};
    case Unit::Index: return {Agent::IndexFetch, l2_if(is_between(generation, Generation::Gfx8))};
    case Unit::Code: return {shader, shader_caches(Cache::Instruction, generation)};
    default: break;
  }
  // Atomics are done in L2, and a coherent load looks no nearer.
  if (access.kind == WorkAccess::Kind::Atomic || access.policy.glc || access.policy.scope != 0)
    return {shader, {Cache::L2}};
  return {shader, shader_caches(access.unit == Unit::Scalar ? Cache::Scalar : Cache::Vector, generation)};
}

std::optional<MemoryPath> path_of(const MemoryAccess& access, const Step& step, const Effects& effects) {
  const Packet& packet = step.packet;
  if (access.access == spec::Access::None || packet.language() == Language::Aql ||
      step.ib->root->is_constant_engine)
    return std::nullopt;
  if (access.landing == Landing::Event) {
    if (!effects.sync || !access.size) return std::nullopt;
    return MemoryPath{Agent::Event, {}, effects.sync->after};
  }
  if (packet.category() == Category::Sync || (effects.sync && effects.sync->poll)) return std::nullopt;
  const bool is_dma = access.landing == Landing::Dma || effects.starts_dma();
  if (packet.language() != Language::Pm4) return MemoryPath{is_dma ? Agent::Dma : Agent::Packet};
  if (is_prefetch(packet) || packet.kind() == PacketKind::LoadConstRam ||
      packet.kind() == PacketKind::DumpConstRam)
    return std::nullopt;
  // RADV never waits for the CP DMA of GFX6.
  const Agent agent = effects.launch                                            ? Agent::Arguments
                      : is_dma && packet.target().generation > Generation::Gfx6 ? Agent::Dma
                                                                                : Agent::Packet;
  return MemoryPath{agent, command_processor_caches(packet, access.writes())};
}

}  // namespace pm4
