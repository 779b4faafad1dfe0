// Conditions, predication, calls, chains and loops.

#include <algorithm>
#include <string_view>

#include "cp/machine/queue.hpp"
#include "trace/generated_commands.hpp"

namespace pm4::machine {
namespace {

std::uint64_t hash_of(DwordView dwords) {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(dwords.dwords.data()), dwords.dwords.size_bytes()});
}

}  // namespace

Progress HardwareQueue::follow_control(Running& running) {
  const Packet& packet = running.packet;
  if (packet.kind() == PacketKind::Rewind) return rewind(running);
  if (!check_accesses(running)) return Progress::None;
  const std::optional<Comparison>& comparison = running.execution.comparison;
  const ControlEffect control = control_effect(packet);
  Pipe& pipe = running.pipe;
  const std::optional<bool> decided = std::exchange(pipe.decided, std::nullopt);
  const bool holds = decided ? *decided : !comparison || decide(running);
  const Dwords end = packet.offset() + Dwords{packet.size()};

  if (const std::optional<Jump>& to = holds ? control.jump : control.otherwise) {
    const Progress progress = jump(running, *to);
    if (progress == Progress::None) {
      if (pipe.awaits_runner) pipe.decided = holds;
      return progress;
    }
    count(running.buffer, packet);
    // AQL's call has a signal.
    if (!running.effects.accesses.empty() && packet.language() == Language::Aql) write(running);
    return progress;
  }
  if (comparison && comparison->use == Comparison::Use::Predicates) is_predicate_true_ = holds;
  pipe.frames.back().position = end + (holds ? Dwords{} : control.skips.value_or(Dwords{}));
  count(running.buffer, packet);
  return Progress::Made;
}

/// Only a recording has more than one address space.
Vmid HardwareQueue::vmid_for(const Buffer& from, const Jump& to) const {
  return job_->job.is_recorded ? vmid_of(from.ib, to) : from.ib.vmid;
}

HardwareQueue::Frame HardwareQueue::frame_of(const std::shared_ptr<const Buffer>& held, const Site& site,
                                             const Jump& to, std::optional<Dwords> resume) const {
  const Buffer& from = *held;
  const bool is_call = resume.has_value();
  const Ib ib{.root = from.ib.root,
              .link = is_call ? Ib::Link::Call : Ib::Link::Chain,
              .engine = engine_of(to.queue),
              .vmid = vmid_for(from, to),
              .va = to.va,
              .size = to.size};
  const std::uint64_t caller = site.va ? site.va->value() : site.offset.count;
  return {.buffer = fetch({.ib = ib,
                           .root = from.root,
                           .caller = is_call ? std::optional{caller} : from.caller,
                           .parent = is_call ? held : from.parent,
                           .resume = resume.value_or(from.resume)}),
          .jump = site};
}

std::shared_ptr<const HardwareQueue::Buffer> HardwareQueue::fetch(Buffer buffer) const {
  const Ib& ib = buffer.ib;
  chip_->last_vmid = ib.vmid;
  if (ib.link == Ib::Link::Root && ib.root->dwords) {
    buffer.dwords = *ib.root->dwords;
  } else if (ib.va) {
    const Location start = locate(ib.vmid, *ib.va);
    buffer.dwords = chip_->memory.fetch(view(), start, ib.size, true);
    const Site* by = chip_->memory.doubter(view(), Span::of(start, to_bytes(ib.size)));
    buffer.doubter = by != nullptr ? std::optional{*by} : std::nullopt;
  }
  buffer.decoder = Decoder{is_decoded(ib.engine) ? buffer.dwords.view : DwordView{},
                           chip_->gpu.target(queue_of(ib.engine))};
  return std::make_shared<const Buffer>(std::move(buffer));
}

Progress HardwareQueue::jump(Running& running, const Jump& to) {
  constexpr Dwords kCostOfJump{128};
  Pipe& pipe = running.pipe;
  const Buffer& from = running.buffer;
  const Dwords end = running.packet.offset() + Dwords{running.packet.size()};
  const bool is_call = to.kind == Jump::Kind::Call || from.ib.kind() == Root::Kind::Ring;
  const Span span = Span::of(locate(vmid_for(from, to), to.va), to_bytes(to.size));
  if (!check(running, span, spec::Access::Execute)) return Progress::None;
  if ((is_call && pipe.frames.size() > kMaxCallDepth) || fetched_ > kMaxRepeatedWork) {
    const auto cause = fetched_ > kMaxRepeatedWork ? Stuck::Cause::LongLoop : Stuck::Cause::TooDeep;
    pipe.parser.blocked = {{.cause = cause, .site = running.site, .evidence = Evidence::Inferred}};
    return Progress::None;
  }
  Progress progress = Progress::Made;
  if (!is_call) {
    bool leaves = false;
    progress = go_round(running, to, leaves);
    if (leaves) return leave(pipe, false);
    if (progress == Progress::None) return progress;
  }

  note_read(running, span);
  fetched_ += to.size + (is_call ? kCostOfJump : Dwords{});
  Frame next =
      frame_of(pipe.frames.back().buffer, running.site, to, is_call ? std::optional{end} : std::nullopt);
  if (progress == Progress::Yields) pipe.totals.seen += hash_of(next.buffer->dwords.view);
  Frame& frame = pipe.frames.back();
  // A bare stream may be several IBs joined, of which the next is what its chain names.
  const bool is_joined = from.ib.kind() == Root::Kind::Stream && end < from.decoder.size() &&
                         next.buffer->dwords.view.size() == 0;
  const PacketKind kind = running.packet.kind();
  if (&pipe == &draw_ && kind == PacketKind::IndirectBufferConst && is_call) {
    frame.position = end;
    constant_.roots.push_back(std::move(next));
  } else if (is_call || is_joined) {
    frame.position = end;
    pipe.frames.push_back(std::move(next));
  } else {
    frame.from = std::exchange(frame.buffer, next.buffer);
    frame.position = {};
    frame.jump = running.site;
  }
  return progress;
}

/// Whether a chain may be taken now. It yields if the chain closes a loop.
Progress HardwareQueue::go_round(Running& running, const Jump& to, bool& leaves) {
  using Verdict = LoopWatch::Verdict;
  Pipe& pipe = running.pipe;
  LoopWatch& loops = pipe.frames.back().loops;
  // A round takes longer than what it begins.
  if (loops.has_seen(to.va, to.size)) {
    if (!pipe.batches.empty()) {
      pipe.awaits_runner = true;
      return Progress::None;
    }
    background_.land_all();
  }
  pipe.totals.time = chip_->memory.time();
  const bool has_spun = pipe.spin && pipe.spin->site == running.site && loops.has_seen(to.va, to.size);
  if (has_spun && !std::exchange(pipe.spin->is_resumed, true)) {
    loops.resume(to.va, to.size, pipe.totals);
    return Progress::Yields;
  }
  const Verdict verdict = loops.arrive(to.va, to.size, pipe.totals);
  if (verdict == Verdict::First) return Progress::Made;
  if (verdict == Verdict::AssumedEndless) leaves = std::exchange(pipe.assumes_false, !pipe.assumes_false);
  if (verdict == Verdict::Again || verdict == Verdict::AssumedEndless) return Progress::Yields;
  const std::uint64_t alike = loops.alike(to.va, to.size);
  if (has_spun && (alike == pipe.spin->alike + 1 || verdict == Verdict::TooLong))
    pipe.progress = pipe.spin->progress;
  pipe.spin = {running.site, alike, pipe.progress};
  pipe.is_asleep = true;
  const bool is_sure = verdict == Verdict::Endless && (!pipe.last_poll || pipe.last_found.is_certain);
  pipe.parser.blocked = {{.cause = verdict == Verdict::TooLong ? Stuck::Cause::LongLoop : Stuck::Cause::Loop,
                          .site = running.site,
                          .poll = pipe.last_poll,
                          .found = pipe.last_found,
                          .evidence = is_sure ? Evidence::Exact : Evidence::Inferred}};
  return Progress::None;
}

Progress HardwareQueue::rewind(Running& running) {
  const Packet& packet = running.packet;
  const Buffer& buffer = running.buffer;
  Frame& frame = running.pipe.frames.back();
  const bool is_in_memory = buffer.ib.va && (buffer.ib.link != Ib::Link::Root || !buffer.ib.root->dwords);
  if (is_in_memory) {
    const spec::Field& valid = *packet.find(FieldId::Valid);
    const std::uint64_t bit = std::uint64_t{1} << valid.low.shift;
    const Poll poll{.address = *running.site.va + Dwords{valid.low.dword},
                    .function = CompareFunction::NotEqual,
                    .mask = bit};
    if (running.stage.polls_passed == 0 && !await_poll(running, poll)) return Progress::None;
    running.stage.polls_passed = 0;
    frame.buffer = fetch(buffer);
  } else if (!packet.is_set(FieldId::Valid)) {
    running.stage.blocked = {
        {.cause = Stuck::Cause::Rewind, .site = running.site, .evidence = Evidence::Inferred}};
    return Progress::None;
  }
  frame.position = packet.offset() + Dwords{packet.size()};
  count(buffer, packet);
  return Progress::Made;
}

Progress HardwareQueue::enter(Pipe& pipe) {
  Frame& frame = pipe.roots.front();
  const Ib& ib = frame.buffer->ib;
  if (ib.link == Ib::Link::Root) {
    if (ib.va && !ib.root->dwords) {
      if (const auto at = view().find_fault(Span::of(locate(ib.vmid, *ib.va), to_bytes(ib.size)), false)) {
        if (pipe.batches.empty()) chip_->fault = {frame.jump, Address{*at}, spec::Access::Execute};
        return Progress::None;
      }
    }
    frame.buffer = fetch(*frame.buffer);
  }
  pipe.frames.push_back(std::move(frame));
  pipe.roots.pop_front();
  return Progress::Made;
}

/// Ends the innermost IB. If it is lacking, what is left of it may have done anything.
Progress HardwareQueue::leave(Pipe& pipe, bool is_lacking) {
  Frame& frame = pipe.frames.back();
  if (is_lacking) {
    if (!pipe.batches.empty()) {
      pipe.awaits_runner = true;
      return Progress::None;
    }
    chip_->note({Caveat::Kind::MissingIb, frame.jump, frame.buffer->ib.va, frame.buffer->doubter});
    chip_->memory.doubt_all(frame.jump);
    hand_on(pipe, frame.position, false).loses_registers = true;
    const std::shared_ptr<const Buffer> from = std::exchange(frame.from, nullptr);
    const auto back = from != nullptr && engine_ == Engine::Compute
                          ? find_chain_back(from->decoder, frame.jump.offset)
                          : std::nullopt;
    if (back) {
      frame.buffer = frame_of(from, frame.jump, back->jump, std::nullopt).buffer;
      frame.position = {};
      return Progress::Made;
    }
  }
  pipe.frames.pop_back();
  pipe.assumes_false = false;
  return Progress::Made;
}

}  // namespace pm4::machine
