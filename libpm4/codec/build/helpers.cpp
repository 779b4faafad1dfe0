// The sequences are those of radv_cs.c in Mesa 25.0.

#include <pm4/helpers.hpp>

#include <array>
#include <string>

#include <fmt/core.h>

#include <pm4/packets.hpp>

#include "codec/build/encoder.hpp"
#include "codec/build/faults.hpp"
#include "codec/build/sequences.hpp"

namespace pm4 {
namespace {

using detail::is_mec;

/// Collects a helper's packets, so that they reach the stream together or not at all. Helpers are rare next
/// to other packets, so they take the table-driven encoder and keep the library small.
class Sequence {
 public:
  explicit Sequence(CommandStream& stream) : target(stream.target()), stream_(stream) {}

  template <class Typed>
  void add(const Typed& packet, const HeaderBits& bits = {}) {
    add(detail::draft_of(packet), bits);
  }
  void add(const detail::Draft& draft, const HeaderBits& bits = {}) {
    const std::vector<std::uint32_t> more = detail::encode_draft(target, draft, bits);
    dwords_.insert(dwords_.end(), more.begin(), more.end());
  }
  void event(Event type) { add(EventWrite{.event_type = type}); }
  void commit() { stream_.append(dwords_); }

  bool is_before(Generation generation) const { return target.generation < generation; }

  const Target target;

 private:
  CommandStream& stream_;
  std::vector<std::uint32_t> dwords_;
};

template <class T>
void require(const Value<T>& value, std::string_view what, Target target) {
  if (value.has_value()) return;
  throw Error{std::string{what} + " must be given on " + detail::place_name(target)};
}

/// A flag that is left out unless it is set, since the target may lack it.
Value<bool> if_set(bool flag) { return flag ? Value<bool>{true} : Value<bool>{}; }

/// An end-of-pipe event in the target's own packet, with the workarounds that it needs.
void release(Sequence& out, const ReleaseMem& packet, Value<Address> scratch) {
  const Generation generation = out.target.generation;
  if (generation == Generation::Gfx9 && !is_mec(out.target)) {
    require(scratch, "scratch, for the ZPASS_DONE before an end-of-pipe event,", out.target);
    out.add(EventWrite{.event_type = Event::ZpassDone, .address = scratch});
  }
  if (generation >= Generation::Gfx9 || is_mec(out.target)) return out.add(packet);

  const EventWriteEop last{.event_type = packet.event_type,
                           .tc_wb_action_ena = packet.tc_wb_action_ena,
                           .tcl1_action_ena = packet.tcl1_action_ena,
                           .tc_action_ena = packet.tc_action_ena,
                           .address = packet.address,
                           .int_sel = packet.int_sel,
                           .data_sel = packet.data_sel,
                           .data = packet.data};
  if (generation != Generation::Gfx6) {
    // GFX7 and GFX8 are idle only after a second event. Like the kernel, the first writes the value before,
    // so that a rising fence never goes back.
    EventWriteEop first = last;
    if (last.data.raw.bits != 0) first.data = last.data.raw.bits - 1;
    if (last.int_sel.has_value()) first.int_sel = IntSel::SendDataAndWriteConfirm;
    out.add(first);
  }
  out.add(last);
}

void wait_for_shaders(Sequence& out, const CacheFlush& flush, bool draws_are_awaited) {
  if (!draws_are_awaited && (flush.wait_for_pixel_shaders || flush.wait_for_vertex_shaders)) {
    out.event(flush.wait_for_pixel_shaders ? Event::PsPartialFlush : Event::VsPartialFlush);
  }
  if (flush.wait_for_compute_shaders) out.event(Event::CsPartialFlush);
}

/// Sends the event that flushes colour and depth, and polls memory until it has passed.
void release_and_poll(Sequence& out, ReleaseMem packet, const CacheFlush& flush) {
  require(flush.fence_address, "fence_address, to wait for colour and depth,", out.target);
  require(flush.fence_value, "fence_value, a new one for each flush,", out.target);
  packet.int_sel = IntSel::SendDataAndWriteConfirm;
  packet.address = flush.fence_address;
  packet.data = flush.fence_value.raw.bits;
  release(out, packet, flush.scratch);
  out.add(WaitRegMem{.mem_poll_addr = flush.fence_address, .reference = flush.fence_value});
}

/// SURFACE_SYNC is the older form of the same packet.
void acquire(Sequence& out, AcquireMem packet) {
  const bool is_old = out.is_before(Generation::Gfx9);
  if (is_old && !is_mec(out.target)) {
    detail::Draft draft = detail::draft_of(packet);
    draft.kind = PacketKind::SurfaceSync;
    return out.add(draft);
  }
  constexpr std::uint64_t kAllOfGfx8 = 0xffffffffff00;
  if (is_old) packet.coher_size = kAllOfGfx8;
  out.add(packet, {.compute = is_mec(out.target)});
}

/// What the first cache action of GFX6 to GFX9 does besides acting on L2 and the vector cache.
AcquireMem first_action(const CacheFlush& flush, bool covers_targets) {
  AcquireMem action{.sh_kcache_action_ena = flush.invalidate_scalar,
                    .sh_icache_action_ena = flush.invalidate_instruction};
  action.cb_action_ena = action.cb0_dest_base_ena = action.cb1_dest_base_ena = action.cb2_dest_base_ena =
      action.cb3_dest_base_ena = action.cb4_dest_base_ena = action.cb5_dest_base_ena =
          action.cb6_dest_base_ena = action.cb7_dest_base_ena = covers_targets && flush.flush_color;
  action.db_action_ena = action.db_dest_base_ena = covers_targets && flush.flush_depth;
  return action;
}

void flush_up_to_gfx9(Sequence& out, CacheFlush flush) {
  const bool is_old = out.is_before(Generation::Gfx9);
  const bool has_write_back = !out.is_before(Generation::Gfx8);
  const bool has_targets = flush.flush_color || flush.flush_depth;
  // DCC needs an event as well as the action.
  if (is_old && has_write_back && flush.flush_color)
    release(out, {.event_type = Event::FlushAndInvCbDataTs}, {});
  if (flush.flush_color) out.event(Event::FlushAndInvCbMeta);
  if (flush.flush_depth) out.event(Event::FlushAndInvDbMeta);
  wait_for_shaders(out, flush, false);
  if (!is_old && has_targets) {
    release_and_poll(out,
                     {.event_type = Event::CacheFlushAndInvTsEvent,
                      .tc_wb_action_ena = flush.invalidate_l2,
                      .tc_action_ena = true,
                      .tc_inv_metadata_action_ena = !flush.invalidate_l2},
                     flush);
    if (flush.invalidate_l2) flush.invalidate_l2 = flush.write_back_l2 = false;
  }

  AcquireMem action = first_action(flush, is_old);
  bool is_pending = flush.invalidate_scalar || flush.invalidate_instruction || (is_old && has_targets);
  const bool has_more = flush.invalidate_vector || flush.write_back_l2 || flush.invalidate_l2;
  if ((is_pending || has_more || flush.wait_for_compute_shaders) && !is_mec(out.target)) out.add(PfpSyncMe{});

  if (flush.invalidate_l2 || (flush.write_back_l2 && !has_write_back)) {
    action.tc_action_ena = action.tcl1_action_ena = true;
    action.tc_wb_action_ena = if_set(has_write_back);
    return acquire(out, action);
  }
  if (flush.write_back_l2) {
    // A write-back alone works only on non-coherent lines, and cannot share a packet with the vector cache.
    action.tc_wb_action_ena = action.tc_nc_action_ena = true;
    acquire(out, action);
    action = {};
    is_pending = false;
  }
  action.tcl1_action_ena = flush.invalidate_vector;
  if (is_pending || flush.invalidate_vector) acquire(out, action);
}

/// The cache actions that RELEASE_MEM and ACQUIRE_MEM both have from GFX10 on. GFX12 has no GL1 or GLM.
template <class Typed>
void add_shared_actions(Typed& packet, const CacheFlush& flush, bool is_before_gfx12) {
  const bool writes_back = flush.write_back_l2 || flush.invalidate_l2;
  packet.glv_inv = flush.invalidate_vector;
  packet.gl1_inv = if_set(is_before_gfx12 && (flush.invalidate_vector || flush.invalidate_scalar));
  packet.gl2_inv = flush.invalidate_l2;
  packet.gl2_wb = writes_back;
  // The metadata cache cannot write back without invalidating.
  packet.glm_wb = packet.glm_inv = if_set(is_before_gfx12 && writes_back);
}

Event target_event(const CacheFlush& flush, bool lacks_depth_events) {
  if (!flush.flush_depth) return Event::FlushAndInvCbDataTs;
  return flush.flush_color || lacks_depth_events ? Event::CacheFlushAndInvTsEvent
                                                 : Event::FlushAndInvDbDataTs;
}

void flush_from_gfx10(Sequence& out, const CacheFlush& flush) {
  const bool is_before_gfx12 = out.is_before(Generation::Gfx12);
  const bool is_gfx11 = out.target.generation == Generation::Gfx11;
  const bool has_targets = flush.flush_color || flush.flush_depth;
  if (flush.flush_color && is_before_gfx12) out.event(Event::FlushAndInvCbMeta);
  if (flush.flush_depth && is_before_gfx12 && !is_gfx11) out.event(Event::FlushAndInvDbMeta);
  wait_for_shaders(out, flush, has_targets);

  AcquireMem rest{.gli_inv = flush.invalidate_instruction ? GliInv::All : GliInv::Nop};
  bool has_rest = flush.invalidate_instruction || flush.invalidate_scalar;
  if (has_targets) {
    ReleaseMem event{.event_type = target_event(flush, is_gfx11)};
    add_shared_actions(event, flush, is_before_gfx12);
    event.seq = rest.seq = GcrSeq::Forward;
    if (out.is_before(Generation::Gfx11)) {
      release_and_poll(out, event, flush);
    } else {
      event.glk_inv = flush.invalidate_scalar;
      event.pws_enable = true;
      out.add(event);
      rest.pws_stage_sel = PwsStage::CpPfp;
      out.add(rest);
      has_rest = false;
    }
  } else {
    add_shared_actions(rest, flush, is_before_gfx12);
    has_rest = has_rest || flush.invalidate_vector || flush.write_back_l2 || flush.invalidate_l2;
  }

  const bool has_waited = has_targets || flush.wait_for_vertex_shaders || flush.wait_for_pixel_shaders ||
                          flush.wait_for_compute_shaders;
  if (has_rest) {
    rest.glk_inv = flush.invalidate_scalar;
    out.add(rest);
  } else if (has_waited && !is_mec(out.target)) {
    out.add(PfpSyncMe{});
  }
}

/// The event and cache actions of the kernel's fence, in gfx_v*_ring_emit_fence().
ReleaseMem write_back_event(Sequence& out) {
  ReleaseMem packet{.event_type = Event::CacheFlushAndInvTsEvent};
  if (out.is_before(Generation::Gfx7)) {
    // Its events cannot act on L2.
    const bool has_draws = out.target.queue == Queue::Gfx;
    flush_up_to_gfx9(out, {.wait_for_pixel_shaders = has_draws,
                           .wait_for_compute_shaders = true,
                           .flush_color = has_draws,
                           .flush_depth = has_draws,
                           .write_back_l2 = true});
  } else if (out.is_before(Generation::Gfx10)) {
    packet.tcl1_action_ena = packet.tc_action_ena = true;
    packet.tc_wb_action_ena = if_set(!out.is_before(Generation::Gfx8));
    packet.tc_inv_metadata_action_ena = if_set(!out.is_before(Generation::Gfx9));
  } else {
    packet.gl2_wb = true;
    packet.seq = GcrSeq::Forward;
    packet.glm_wb = packet.glm_inv = if_set(out.is_before(Generation::Gfx12));
    // The value itself must not stay in L2.
    if (out.is_before(Generation::Gfx12)) {
      packet.cache_policy = CachePolicy::Bypass;
    } else {
      packet.temporal = Temporal::Lu;
    }
  }
  return packet;
}

bool can_compare_true(CompareFunction function, std::uint64_t value, std::uint64_t mask) {
  switch (function) {
    case CompareFunction::Less: return value != 0;
    case CompareFunction::Equal: return (value & ~mask) == 0;
    case CompareFunction::NotEqual: return (value | mask) != 0;
    case CompareFunction::GreaterEqual: return mask >= value;
    case CompareFunction::Greater: return mask > value;
    default: return true;
  }
}

}  // namespace

inline namespace builders {

void signal_fence(CommandStream& stream, const FenceSignal& fence) {
  Sequence out{stream};
  require(fence.address, "a fence's address", out.target);
  require(fence.value, "a fence's value", out.target);
  if (!fence.is_64_bit && fence.value.raw.bits >> 32 != 0) {
    throw Error{detail::too_wide_message("a fence without is_64_bit", fence.value.raw.bits, 32)};
  }
  ReleaseMem packet = fence.write_back_caches ? write_back_event(out) : ReleaseMem{};
  packet.int_sel = fence.interrupt ? IntSel::SendInterruptAfterWriteConfirm : IntSel::SendDataAndWriteConfirm;
  packet.data_sel = fence.is_64_bit ? DataSel::Send64BitData : DataSel::Send32BitLow;
  packet.address = fence.address;
  packet.data = fence.value;
  release(out, packet, fence.scratch);
  out.commit();
}

void write_timestamp(CommandStream& stream, const TimestampWrite& timestamp) {
  Sequence out{stream};
  release(out,
          {.int_sel = IntSel::SendDataAndWriteConfirm,
           .data_sel = DataSel::SendGpuClockCounter,
           .address = timestamp.address},
          timestamp.scratch);
  out.commit();
}

void wait_on_memory(CommandStream& stream, const MemoryWait& wait) {
  Sequence out{stream};
  require(wait.value, "the value to wait for", out.target);
  WaitRegMem packet{.function = wait.function,
                    .mem_space = MemSpace::Memory,
                    .mem_poll_addr = wait.address,
                    .reference = wait.value,
                    .mask = wait.mask};
  if (wait.stall_prefetch && !is_mec(out.target)) packet.engine_sel = EngineSel::Pfp;
  out.add(packet);
  const std::uint64_t value = wait.value.raw.bits;
  const std::uint64_t mask = wait.mask.has_value() ? wait.mask.raw.bits : 0xffffffff;
  if (!can_compare_true(wait.function, value, mask)) {
    throw Error{fmt::format(
        "this wait would never end: under the mask {:#x}, no dword compares true with {:#x}", mask, value)};
  }
  out.commit();
}

void flush_caches(CommandStream& stream, const CacheFlush& flush) {
  Sequence out{stream};
  const bool needs_graphics =
      flush.wait_for_vertex_shaders || flush.wait_for_pixel_shaders || flush.flush_color || flush.flush_depth;
  if (needs_graphics && (out.target.queue == Queue::Compute || is_mec(out.target))) {
    throw Error{"a compute queue cannot wait for vertex or pixel shaders, nor flush colour or depth"};
  }
  if (out.is_before(Generation::Gfx10)) {
    flush_up_to_gfx9(out, flush);
  } else {
    flush_from_gfx10(out, flush);
  }
  out.commit();
}

void set_compute_shader(CommandStream& stream, Value<Address> code) {
  constexpr RegisterOffset kComputePgmLo{0x2e0c};
  require(code, "a shader's address", stream.target());
  const std::uint64_t scaled = detail::scaled_shader_address(code.raw.bits);
  stream.set(kComputePgmLo,
             std::array{static_cast<std::uint32_t>(scaled), static_cast<std::uint32_t>(scaled >> 32)});
}

void call_ib(CommandStream& stream, IbRange ib) {
  Sequence out{stream};
  if (ib.address == Address{} || ib.size == Dwords{})
    throw Error{"an IB to call needs an address and a size"};
  if (is_mec(out.target) && stream.has_allocator()) {
    throw Error{"a compute queue cannot call one IB from another; append its dwords instead"};
  }
  out.add(IndirectBuffer{.ib_base = ib.address, .ib_size = ib.size.count});
  out.commit();
}

}  // namespace builders
}  // namespace pm4
