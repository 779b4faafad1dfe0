// What a packet does to memory.

#include <algorithm>
#include <array>
#include <utility>

#include "cp/atomics.hpp"
#include "cp/machine/queue.hpp"

namespace pm4::machine {
namespace {

/// A box of more rows than this becomes unknown.
constexpr std::uint64_t kMostRows = 1 << 16;
/// What a row counts towards the job's length.
constexpr Dwords kCostOfRow{16};

/// With the rows that follow each other on both sides joined. Empty if there are too many.
std::optional<BoxCopy> joined_rows(const std::optional<BoxCopy>& whole) {
  if (!whole || whole->rows == 0 || whole->slices == 0) return std::nullopt;
  BoxCopy box = *whole;
  if (box.from.pitch == box.row && box.to.pitch == box.row && box.row.count <= Address::kMask / box.rows)
    box.row = Bytes{box.row.count * std::exchange(box.rows, 1)};
  return box.rows <= kMostRows / box.slices ? std::optional{box} : std::nullopt;
}

/// For a write that does not say how far it goes, if no mapping says so either.
constexpr Bytes kLongestWrite{std::uint64_t{1} << 32};

Location location_of(StorePlace place) {
  return (place.store == Store::Gds ? kGds : kConstantRam) + place.offset;
}

constexpr std::optional<Poll> kNoPoll;

/// A packet that sets state may only name an address, or a base that it reads some way from.
bool is_accessed(const Packet& packet, const MemoryAccess& access) {
  const bool sets_state = packet.category() == Category::State || packet.category() == Category::Register;
  return access.access != spec::Access::None && !access.base && (access.size || !sets_state);
}

}  // namespace

/// False if the packet has to wait, or faults.
bool HardwareQueue::execute(Running& running, const ReadAhead& read) {
  const Effects& effects = running.effects;
  const Execution& execution = running.execution;
  if (effects.is_opaque || execution.is_unmodelled) {
    chip_->note({Caveat::Kind::Opaque, running.site});
    chip_->memory.doubt_all(running.site);
  } else if (!check_accesses(running) || !await(running)) {
    return false;
  }
  const std::optional<SyncEffect>& sync = effects.sync;
  if ((sync && sync->is_incomplete) || running.packet.category() == Category::Queue)
    chip_->note({Caveat::Kind::Opaque, running.site});
  const bool stalls = sync && sync->stall != Stall::None;
  if (running.facts.awaits_dma) background_.land_work({WorkKind::CpDma});
  const bool takes_effect =
      !execution.comparison || execution.comparison->use != Comparison::Use::Decides || decide(running);

  if (running.facts.loads_registers && read.dwords.empty()) note_read(running, loaded_by(running));
  if (!running.is_ahead() && takes_effect) track(running.pipe, running.buffer, running.packet, &read);
  count(running.buffer, running.packet);
  // A CP DMA that others wait for is itself among what they wait for.
  if (stalls && !effects.starts_dma()) background_.land_work(sync->after);
  if (effects.launch && !effects.is_opaque) launch(running, read);
  if (takes_effect && !effects.is_opaque && !execution.is_unmodelled) write(running);
  if (stalls) background_.land_work(sync->after);
  if (stalls && sync->after.has(WorkKind::CpDma)) transfers_.clear();
  if (running.packet.category() == Category::Sync) ++register_epoch_;
  follow_shadowing(running);
  if (const std::optional<CounterEffect>& counter = execution.counter)
    lead_ = counter->resets ? 0 : lead_ + counter->adds;
  return !chip_->fault;
}

/// While registers are shadowed, each write of one also goes to where the last load came from.
void HardwareQueue::follow_shadowing(const Running& running) {
  constexpr Bytes kSmallestSpace{4096};
  const Packet& packet = running.packet;
  if (packet.kind() == PacketKind::ContextControl && packet.is_set(FieldId::UpdateShadowEnables)) {
    is_shadowing_ = std::ranges::any_of(
        std::array{FieldId::ShadowGlobalConfig, FieldId::ShadowPerContextState, FieldId::ShadowGlobalUconfig,
                   FieldId::ShadowGfxShRegs, FieldId::ShadowCsShRegs},
        [&packet](FieldId id) { return packet.is_set(id); });
  }
  if (!is_shadowing_ || packet.category() != Category::Register ||
      packet.layout().tail != spec::Tail::Records)
    return;
  const Span space =
      Span::of(running.locate(packet.field<Address>(FieldId::BaseAddr).value_or(Address{})), kSmallestSpace);
  chip_->write(view(), {{space.start, std::max(space.end, loaded_by(running).end)}, Write::Doubt{}},
               running.site);
}

/// The PFP's fault stands only once the ME has caught up, so that a hang or a fault of the ME comes first.
bool HardwareQueue::check(const Running& running, Span span, spec::Access access) {
  const bool writes = access == spec::Access::Write || access == spec::Access::ReadWrite;
  const std::optional<Location> at = view().find_fault(span, writes);
  if (at && (!running.is_ahead() || running.pipe.batches.empty()))
    chip_->fault = {running.site, Address{*at}, access, view().find(*at).has_value()};
  return !at;
}

bool HardwareQueue::check_accesses(const Running& running) {
  const Effects& effects = running.effects;
  const Execution& execution = running.execution;
  if (execution.arguments || joined_rows(execution.box) || (effects.launch && effects.launch->is_generated))
    return true;
  const std::optional<Poll>& poll = execution.comparison ? execution.comparison->poll
                                    : effects.sync       ? effects.sync->poll
                                                         : kNoPoll;
  const auto is_fine = [&](const MemoryAccess& access) {
    if (!is_accessed(running.packet, access) || access.access == spec::Access::Execute ||
        access.is_conditional)
      return true;
    if (!access.writes() && poll && poll->function == CompareFunction::Always) return true;
    // What a write leaves before its fault is for write() to do.
    if (access.writes() && access.size && !access.at_most && !running.is_ahead() && !poll) return true;
    const Span whole = Span::of(running.locate(access.va), access.size.value_or(Bytes{1}));
    if (!access.at_most) return check(running, whole, access.access);
    return check(running, {whole.start, whole.start + 1}, access.access) &&
           check(running, {whole.end - 1, whole.end}, access.access);
  };
  return std::ranges::all_of(effects.accesses, is_fine);
}

Write HardwareQueue::write_of(const Running& running, Span span, const Content& content) {
  const auto value = [&](std::optional<std::uint64_t> bits, std::uint8_t width) {
    return Write{span, bits ? Pattern{span.start, *bits, width} : Pattern{}};
  };
  const auto copy = [&](Location from) {
    const Span source = Span::of(from, Bytes{span.size()});
    note_read(running, source);
    // It reads as early as it may if that is before a write, and else as late as it may.
    if (background_.writer_of(source) == nullptr) return Write{span, Write::Copy{from}};
    return Write{span, chip_->memory.snapshot(view(), source, true)};
  };
  switch (content.kind) {
    case Content::Kind::Value: return value(content.value, content.width);
    case Content::Kind::Data:
      return {span.within(Span::of(span.start, Bytes{content.data.size_bytes()})),
              Pattern::borrowing(span.start, content.data)};
    case Content::Kind::Copy: return copy(running.locate(Address{content.value}));
    case Content::Kind::Atomic:
      return {span, Write::Atomic{content.operation, content.value, content.compare}};
    case Content::Kind::Unknown: break;
  }
  const std::optional<StorePlace>& source = running.execution.source;
  if (!source) return {span, Write::Doubt{}};
  switch (source->store) {
    case Store::Gds:
    case Store::ConstantRam: return copy(location_of(*source));
    case Store::Register:
      return value(read_register({static_cast<std::uint32_t>(source->offset)}, span.size() > 4), 8);
    case Store::Returned: return value(running.stage.returned, 8);
    default: return {span, source->store};
  }
}

void HardwareQueue::write(Running& running) {
  const std::optional<SyncEffect>& sync = running.effects.sync;
  const Execution& execution = running.execution;
  if (const std::optional<BoxCopy> box = joined_rows(execution.box)) return copy_box(running, *box);

  Pending pending{running.site};
  const auto issue = [&](Write write, Landing landing) {
    if (engine_ == Engine::Sdma) {
      note_overlap(running, write);
      landing = Landing::InOrder;
    }
    if (write.is_sure()) note_write(running, write.span, landing);
    if (const auto* atomic = std::get_if<Write::Atomic>(&write.content);
        atomic != nullptr && landing == Landing::InOrder) {
      const Reading old = chip_->memory.read(view(), write.span.start, mask_of(Bytes{write.span.size()}));
      running.stage.returned = old.is_known() && returns_old(atomic->operation) ? old.value : std::nullopt;
    }
    // Which bytes it writes is not known, so none of them can be told to be stale.
    if (!write.is_sure() && landing != Landing::InOrder && chip_->options.timing == Options::Timing::Worst)
      chip_->write(view(), {write.span, Write::Doubt{}}, running.site);
    if (landing == Landing::InOrder) return chip_->write(view(), write, running.site);
    pending.landing = landing;
    pending.writes.push_back(std::move(write));
  };
  for (const MemoryAccess& access : running.effects.accesses) {
    if (!access.writes() || !is_accessed(running.packet, access)) continue;
    const Location start = running.locate(access.va);
    const std::optional<MappedMemory::Extent> extent = view().find(start);
    const Bytes reach = std::min(kLongestWrite, extent ? extent->size : Bytes{1});
    Span span = Span::of(start, access.at_most.value_or(access.size.value_or(reach)));
    if (access.size && !access.at_most && !check(running, span, access.access))
      span.end = *view().find_fault(span, true);
    Write write = write_of(running, span, access.at_most ? Content{} : access.content);
    write.is_signal = sync && sync->signal;
    issue(std::move(write), access.landing);
  }
  if (const std::optional<StoreWrite>& store = execution.store) {
    issue(write_of(running, Span::of(location_of(store->place), store->size), store->content),
          running.packet.find(FieldId::CpSync) != nullptr ? Landing::Dma : Landing::InOrder);
  }

  if (sync && sync->counts) pending.landing = Landing::Event;
  if (!pending.landing) return;
  // A counter's sample follows the draws before it, but says nothing of their end.
  pending.work = pending.landing == Landing::Dma      ? WorkSet{WorkKind::CpDma}
                 : sync && sync->stall == Stall::None ? sync->after
                 : engine_ == Engine::Aql             ? WorkSet{WorkKind::ComputeShaders}
                                                      : WorkSet{};
  const std::uint64_t serial = background_.add(std::move(pending));
  if (!sync || !sync->counts) return;
  std::deque<std::uint64_t>& events = counted_[static_cast<std::size_t>(*sync->counts)];
  events.push_front(serial);
  if (events.size() > kLongestPwsDistance) events.pop_back();
}

/// Notes a write of bytes that an earlier packet of the queue has yet to read or write.
void HardwareQueue::note_write(const Running& running, Span span, Landing landing) {
  Dwords from = running.packet.offset() + Dwords{running.packet.size()};
  for (const Buffer* buffer = &running.buffer; buffer != nullptr; buffer = buffer->parent.get()) {
    if (note_patch(running, span, *buffer, std::exchange(from, buffer->resume))) return;
  }
  const Pending* pending = background_.find([&](const Pending& of, const Write& write) {
    return of.landing != landing &&
           (write.source().overlaps(span) || (write.is_sure() && write.span.overlaps(span)));
  });
  if (const std::optional<Site> writer =
          pending != nullptr ? pending->site : writer_behind(running, span, true))
    chip_->note({Caveat::Kind::Overtaken, running.site, Address{span.start}, writer});
}

/// Notes a write over the packets of a buffer that has been fetched, and returns whether it is one.
bool HardwareQueue::note_patch(const Running& running, Span span, const Buffer& buffer, Dwords from) {
  if (!buffer.ib.va) return false;
  const Location start = locate(buffer.ib.vmid, *buffer.ib.va);
  const auto reaches = [&](Dwords first, Dwords end) {
    return span.overlaps({start + 4 * first.count, start + 4 * end.count});
  };
  while (reaches(from, buffer.decoder.size())) {
    const Packet later = buffer.decoder.at(from);
    from += Dwords{later.size()};
    if (later.kind() == PacketKind::Rewind) break;
    // A NOP's body is where builders keep data.
    if (reaches(later.offset(), later.category() == Category::Padding ? later.offset() + Dwords{1} : from)) {
      chip_->note(
          {Caveat::Kind::Fetched, running.site, Address{span.start}, buffer.site(later, running.site.job)});
      return true;
    }
  }
  return false;
}

/// SDMA runs in order here, though a copy may start before the one whose result it reads has ended.
void HardwareQueue::note_overlap(const Running& running, const Write& write) {
  constexpr std::size_t kMostOverlapping = 16;
  if (write.source().size() == 0) return;
  for (const auto& [span, site] : transfers_) {
    if (span.overlaps(write.source()))
      chip_->note({Caveat::Kind::Overlap, running.site, Address{write.source().start}, site});
  }
  transfers_.emplace_back(write.span, running.site);
  if (transfers_.size() > kMostOverlapping) transfers_.pop_front();
}

void HardwareQueue::copy_box(const Running& running, const BoxCopy& box) {
  const auto start_of = [&](const BoxCopy::Side& side, std::uint64_t slice, std::uint64_t row) {
    return running.locate(side.first + Bytes{slice * side.slice_pitch.count + row * side.pitch.count});
  };
  fetched_ += Dwords{box.rows * box.slices * kCostOfRow.count};
  for (std::uint64_t slice = 0; slice < box.slices; ++slice) {
    for (std::uint64_t row = 0; row < box.rows; ++row) {
      const Write copy{Span::of(start_of(box.to, slice, row), box.row),
                       Write::Copy{start_of(box.from, slice, row)}};
      if (!check(running, copy.source(), spec::Access::Read) ||
          !check(running, copy.span, spec::Access::Write))
        return;
      chip_->write(view(), copy, running.site);
    }
  }
}

}  // namespace pm4::machine
