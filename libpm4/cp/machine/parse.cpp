// What the PFP does with each packet. An engine that has none does the same, but never gets ahead.

#include <algorithm>

#include "codec/value_text.hpp"
#include "cp/machine/queue.hpp"

namespace pm4::machine {
namespace {

/// Whether it only sets registers or pads.
bool is_plain(const Packet& packet) {
  if (packet.damage() != Damage::None || packet.language() != Language::Pm4) return false;
  if (packet.category() == Category::Padding) return true;
  const spec::Tail tail = packet.layout().tail;
  return (tail == spec::Tail::RegisterRun || tail == spec::Tail::RegisterPairs ||
          tail == spec::Tail::PackedRegisterPairs) &&
         !is_misplaced(packet) && !packet.is_predicated();
}

bool needs_registers(const Execution& execution) {
  return (execution.source && execution.source->store == Store::Register) ||
         (execution.comparison && execution.comparison->poll && !execution.comparison->poll->address);
}

}  // namespace

Progress HardwareQueue::parse(Pipe& pipe, bool in_bulk) {
  if (pipe.is_asleep) return Progress::None;
  pipe.parser.blocked.reset();
  if (pipe.frames.empty()) return pipe.roots.empty() ? Progress::None : enter(pipe);
  Frame& frame = pipe.frames.back();
  const Decoder& decoder = frame.buffer->decoder;
  if (frame.position >= decoder.size()) return leave(pipe, decoder.size() < frame.buffer->ib.size);

  const DwordView dwords = frame.buffer->dwords.view;
  const bool may_pad = dwords.unknown == nullptr && speaks_pm4(frame.buffer->ib.engine);
  bool has_plain = false;
  for (Dwords end = frame.position;;) {
    if (end < decoder.size() && may_pad && dwords.dwords[end.count] == Header::kOneDwordNop) {
      // Most packets of a real stream are these, and there is no need to see them twice.
      if (end > frame.position) hand_on(pipe, end, false);
      const auto rest = dwords.dwords.subspan(end.count);
      const auto other = std::ranges::find_if(rest, [](auto dword) { return dword != Header::kOneDwordNop; });
      frame.position = end + Dwords{static_cast<std::uint64_t>(other - rest.begin())};
      return Progress::Made;
    }
    if (end >= decoder.size() || (has_plain && !in_bulk)) {
      hand_on(pipe, end, false);
      return Progress::Made;
    }
    const Packet packet = decoder.at(end);
    if (!is_plain(packet)) {
      if (has_plain) hand_on(pipe, end, false);
      return has_plain ? Progress::Made : parse_packet(pipe, packet);
    }
    end += Dwords{packet.size()};
    has_plain = true;
  }
}

/// Takes the packets from the frame's position up to `end`.
HardwareQueue::Batch& HardwareQueue::hand_on(Pipe& pipe, Dwords end, bool is_last) {
  Frame& frame = pipe.frames.back();
  const Dwords start = std::exchange(frame.position, end);
  const Batch* open = pipe.batches.empty() ? nullptr : &pipe.batches.back();
  if (open == nullptr || open->has_last || open->loses_registers || open->buffer != frame.buffer ||
      open->end != start) {
    pipe.batches.push_back({frame.buffer, start, start});
  }
  Batch& batch = pipe.batches.back();
  batch.has_last = is_last;
  if (!is_last) batch.end = end;
  return batch;
}

Progress HardwareQueue::parse_packet(Pipe& pipe, const Packet& packet) {
  if (packet.damage() != Damage::None || is_misplaced(packet)) return parse_bad_packet(pipe, packet);
  Frame& frame = pipe.frames.back();
  // A jump replaces the frame's.
  const std::shared_ptr<const Buffer> buffer = frame.buffer;
  const Dwords end = packet.offset() + Dwords{packet.size()};
  if (packet.is_predicated() && pipe.has_pfp && !is_predicate_true_) {
    frame.position = end;
    return Progress::Made;
  }

  Running running = prepare(pipe, pipe.parser, *buffer, packet);
  const Execution& execution = running.execution;
  if (packet.category() == Category::Control && !running.effects.is_opaque) return follow_control(running);
  // Drivers prefetch each shader, and all that can come of it is a fault.
  if (running.facts.only_prefetches && !chip_->options.on_packet) {
    if (!check_accesses(running)) return Progress::None;
    count(*buffer, packet);
    frame.position = end;
    return Progress::Made;
  }
  if (const std::optional<Binding>& binding = running.effects.binding)
    (binding->base == Base::Indices ? index_base_ : argument_bases_[packet.header().compute()]) = binding->va;
  const bool runs_now = pipe.has_pfp && execution.early == Early::All;
  if (runs_now && needs_registers(execution) && !pipe.batches.empty()) return Progress::None;

  ReadAhead read;
  if ((execution.early != Early::Nothing || execution.arguments) && !read_ahead(running, read))
    return Progress::None;
  const std::optional<Launch>& launch = running.effects.launch;
  if (launch && launch->indices == Indices::Bound && !check_indices(running, read)) return Progress::None;
  if (runs_now && !execute(running, read)) return Progress::None;
  Batch& batch = hand_on(pipe, end, true);
  batch.has_run = runs_now;
  batch.read = std::move(read);
  if (runs_now) return Progress::Made;
  for (const MemoryAccess& access : running.effects.accesses) {
    if (access.size && !access.base && !running.facts.only_prefetches)
      (access.writes() ? batch.writes : batch.reads) = Span::of(running.locate(access.va), *access.size);
  }
  pipe.awaits_runner = running.effects.sync && running.effects.sync->stall == Stall::Pfp;
  return Progress::Made;
}

Progress HardwareQueue::parse_bad_packet(Pipe& pipe, const Packet& packet) {
  Frame& frame = pipe.frames.back();
  const Buffer& buffer = *frame.buffer;
  const bool is_cut_short = packet.damage() == Damage::Truncated && buffer.decoder.size() < buffer.ib.size;
  if (buffer.doubter || is_cut_short) return leave(pipe, true);
  const Site site = buffer.site(packet, job_->job.number);
  if (packet.damage() != Damage::Gap) {
    pipe.parser.blocked = {{.cause = Stuck::Cause::BadPacket, .site = site, .evidence = Evidence::Inferred}};
    return Progress::None;
  }
  hand_on(pipe, packet.offset() + Dwords{packet.size()}, true);
  return Progress::Made;
}

/// What a packet loads into registers. Empty for any other.
Span HardwareQueue::loaded_by(const Running& running) {
  const Packet& packet = running.packet;
  const std::vector<MemoryAccess>& accesses = running.effects.accesses;
  if (!running.facts.loads_registers) return {};
  const Location start = running.locate(accesses[0].va);
  const spec::Layout& layout = packet.layout();
  if (layout.tail != spec::Tail::Records) return Span::of(start, accesses[0].size.value_or(Bytes{}));
  Span all{UINT64_MAX, 0};
  for (std::size_t at = layout.tail_start; at + 1 < packet.size(); at += layout.tail_stride) {
    const Location first = start + 4 * packet.read(layout.record_fields[0], at).value;
    all = {std::min(all.start, first),
           std::max(all.end, first + 4 * packet.read(layout.record_fields[1], at).value)};
  }
  return all.start < all.end ? all : Span{};
}

/// Whether the indices of a draw that takes them from the bound buffer begin in mapped memory.
bool HardwareQueue::check_indices(const Running& running, const ReadAhead& read) {
  const auto count =
      read.dwords.empty() ? running.packet.field<std::uint32_t>(FieldId::IndexCount) : read.dwords[0];
  if (count.value_or(0) == 0 || running.packet.field(FieldId::MaxSize) == 0U ||
      index_base_.value_or(Address{}) == Address{})
    return true;
  // An empty buffer may be bound at the very end of a mapping.
  const Location first = running.locate(*index_base_);
  return view().find(first - 1) || check(running, {first, first + 1}, spec::Access::Read);
}

/// Reads indirect arguments, and what registers are to load. False if it cannot yet, or faults.
bool HardwareQueue::read_ahead(const Running& running, ReadAhead& read) {
  const std::optional<IndirectArguments>& arguments = running.execution.arguments;
  if (!arguments) {
    // With nothing on its way there, a later look finds the same.
    const Span span = loaded_by(running);
    const bool may_change = background_.writer_of(span, true) != nullptr || writer_behind(running, span);
    return !may_change || view().find_fault(span, false) ||
           read_dwords(running, span.start, Dwords{span.size() / 4}, read);
  }

  read.count = arguments->most;
  if (arguments->count) {
    if (!read_dwords(running, running.locate(*arguments->count), Dwords{1}, read)) return false;
    const std::optional<std::uint32_t> count = std::exchange(read.dwords, {}).front();
    read.count = count ? std::optional{std::min<std::uint64_t>(*count, arguments->most)} : std::nullopt;
  }
  // Nothing shows that the header's shader-type bit must be right.
  const bool is_compute = running.packet.header().compute();
  std::optional<Address> base =
      argument_bases_[is_compute] ? argument_bases_[is_compute] : argument_bases_[!is_compute];
  if (!arguments->is_offset) base = Address{};
  if (!base || read.count.value_or(0) == 0) return true;
  const Location first = running.locate(*base + Bytes{arguments->va.value()});
  const Location last = first + (*read.count - 1) * arguments->stride.count % Address::kMask;
  return read_dwords(running, first, arguments->size, read) &&
         check(running, Span::of(last, to_bytes(arguments->size)), spec::Access::Read);
}

bool HardwareQueue::read_dwords(const Running& running, Location start, Dwords size, ReadAhead& read) {
  const Span span = Span::of(start, to_bytes(size));
  if (!check(running, span, spec::Access::Read)) return false;
  note_read(running, span);
  read.start = start;
  read.dwords.assign(size.count, std::nullopt);
  for (std::size_t i = 0; i < read.dwords.size(); ++i) {
    const Reading now = chip_->memory.read(view(), start + 4 * i, UINT32_MAX);
    if (now.is_known()) read.dwords[i] = static_cast<std::uint32_t>(*now.value);
  }
  return true;
}

}  // namespace pm4::machine
