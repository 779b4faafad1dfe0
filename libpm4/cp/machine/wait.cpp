// Comparisons, and what a packet waits for.

#include <algorithm>
#include <utility>

#include "cp/machine/queue.hpp"

namespace pm4::machine {
namespace {

std::uint64_t width_mask(const Poll& poll) { return poll.is_64_bit ? UINT64_MAX : UINT32_MAX; }

}  // namespace

std::optional<std::uint64_t> HardwareQueue::read_register(RegisterOffset first, bool is_64_bit) const {
  const auto known = [this](RegisterOffset offset) {
    const TrackedValue& held = tracker_.state()[offset];
    const RegisterSpace space = space_of(offset);
    const bool is_global = bears_on(space, Category::Draw) && bears_on(space, Category::Dispatch);
    // The global registers include counters and status bits.
    return !is_global || held.writer.index == register_epoch_ ? value_of(held) : std::nullopt;
  };
  const auto low = known(first);
  const auto high = is_64_bit ? known(first + 1) : 0;
  return low && high ? std::optional{std::uint64_t{*high} << 32 | *low} : std::nullopt;
}

Reading HardwareQueue::read_polled(const Running& running, const Poll& poll) {
  Reading found;
  std::optional<std::uint64_t> whole;
  if (poll.address) {
    const Location at = running.locate(*poll.address);
    found = chip_->memory.read(view(), at, poll.mask & width_mask(poll));
    whole =
        poll.mask == width_mask(poll) ? found.value : chip_->memory.read(view(), at, width_mask(poll)).value;
  } else if (!running.is_ahead() || running.pipe.batches.empty()) {
    found.value = whole = read_register(poll.reg, poll.is_64_bit);
  }
  // A loop that looks at one bit of a counter gets somewhere in every round.
  running.pipe.totals.seen += mixed(whole.value_or(found.value.value_or(0)));
  return found;
}

/// Whether the packet's comparison holds. One that cannot be worked out is taken to.
bool HardwareQueue::decide(Running& running) {
  const Comparison& comparison = *running.execution.comparison;
  Pipe& pipe = running.pipe;
  if (comparison.holds) return *comparison.holds;
  const std::optional<Poll>& poll = comparison.poll;
  if (poll && (poll->function == CompareFunction::Always || !can_pass(*poll))) return can_pass(*poll);
  ++pipe.totals.comparisons;
  const Reading found = poll ? read_polled(running, *poll) : Reading{};
  if (poll && poll->address) note_read(running, span_of(running.locate(*poll->address), poll->mask));
  pipe.last_poll = poll;
  pipe.last_found = found;
  if (found.is_known()) return poll->passes(*found.value);
  ++pipe.totals.assumptions;
  chip_->note({Caveat::Kind::Condition, running.site, poll ? poll->address : std::nullopt, found.writer});
  // The CPU writes live memory far more often than a shader that may write anywhere.
  return (found.is_live && found.value ? poll->passes(*found.value) : true) != pipe.assumes_false;
}

/// Whether the packet gets past all that it waits for. If not, the next call goes on where this stopped.
bool HardwareQueue::await(Running& running) {
  const std::optional<SyncEffect>& sync = running.effects.sync;
  const Execution& execution = running.execution;
  polls_.clear();
  if (sync && sync->poll) read_polls(running.packet, polls_);
  if (execution.comparison && execution.comparison->use == Comparison::Use::Waits)
    polls_.push_back(*execution.comparison->poll);
  for (std::size_t& passed = running.stage.polls_passed; passed < polls_.size(); ++passed) {
    if (!await_poll(running, polls_[passed])) return false;
  }
  if (execution.counter && !await_counter(running, *execution.counter)) return false;
  running.stage.polls_passed = 0;
  running.stage.may_have_passed = false;
  running.stage.blocked.reset();

  if (sync && sync->counter_wait) {
    const std::deque<std::uint64_t>& events = counted_[static_cast<std::size_t>(sync->counter_wait->counter)];
    const std::uint64_t event =
        sync->counter_wait->distance < events.size() ? events[sync->counter_wait->distance] : 0;
    if (sync->stall >= Stall::Me) background_.land(event);
    gate_ = std::max(gate_, event);
  }
  return true;
}

bool HardwareQueue::await_poll(Running& running, const Poll& poll) {
  if (poll.function == CompareFunction::Always) return true;
  const Span span = poll.address ? span_of(running.locate(*poll.address), poll.mask) : Span{};
  Reading found = read_polled(running, poll);
  const auto passes = [&] { return found.value && poll.passes(*found.value); };
  while (!found.is_known() || !passes()) {
    const Pending* writer = background_.writer_of(span, true);
    if (writer == nullptr) break;
    running.stage.may_have_passed |= !found.is_known();
    background_.land(writer->serial);
    found = read_polled(running, poll);
  }

  // The hardware changes its registers, and whoever waits for one expects that.
  const bool is_open = can_pass(poll) && (!found.is_known() || !poll.address);
  if (passes() || (is_open && !poll.address)) {
    if (!poll.address && !passes()) {
      const spec::Register* named = spec::find_register(running.packet.target(), poll.reg);
      chip_->note(
          {.kind = Caveat::Kind::Register, .site = running.site, .reg = named != nullptr ? named->name : ""});
    } else if (!found.is_known()) {
      chip_->note({Caveat::Kind::Wait, running.site, poll.address, found.writer});
    }
    note_passed(running, poll, span);
    return true;
  }
  const bool is_sure = !can_pass(poll) || (found.is_certain && !running.stage.may_have_passed);
  running.stage.blocked = {
      {Stuck::Cause::Poll, running.site, poll, found, is_sure ? Evidence::Exact : Evidence::Inferred},
      span,
      is_open || poll.gives_up,
      is_open ? Caveat::Kind::Wait : Caveat::Kind::GaveUp};
  return false;
}

/// A wait that has passed would not have, had an earlier write that fails it landed first.
void HardwareQueue::note_passed(const Running& running, const Poll& poll, Span span) {
  const Pending* spoiler = background_.find([&](const Pending& /*of*/, const Write& write) {
    if (!write.span.overlaps(span) || !write.is_sure()) return false;
    const auto* pattern = std::get_if<Pattern>(&write.content);
    const bool is_plain = pattern != nullptr && pattern->origin == running.locate(*poll.address) &&
                          pattern->width != 0 && write.span.end >= span.end;
    return !is_plain || !poll.passes(pattern->value);
  });
  if (const std::optional<Site> writer = spoiler != nullptr ? spoiler->site : writer_behind(running, span))
    chip_->note({Caveat::Kind::Stale, running.site, poll.address, writer});
}

bool HardwareQueue::await_counter(Running& running, const CounterEffect& counter) {
  const bool is_held = (counter.awaits_lead && lead_ <= 0) ||
                       (counter.awaits_below && std::cmp_greater_equal(lead_, *counter.awaits_below));
  if (!is_held) return true;
  // The counters outlast a job, and the input may lack what they were.
  const Poll poll{.function = counter.awaits_lead ? CompareFunction::Greater : CompareFunction::Less,
                  .reference = counter.awaits_below.value_or(0)};
  running.stage.blocked = {{.cause = Stuck::Cause::Counter,
                            .site = running.site,
                            .poll = poll,
                            .found = {.value = static_cast<std::uint64_t>(lead_)},
                            .evidence = Evidence::Inferred}};
  return false;
}

/// Notes a read of bytes that an earlier packet of any queue has yet to write.
void HardwareQueue::note_read(const Running& running, Span span) {
  const Pending* pending = nullptr;
  for (const Background* background : chip_->backgrounds) {
    if (pending == nullptr) pending = background->writer_of(span);
  }
  const std::optional<Site> writer = pending != nullptr ? pending->site : writer_behind(running, span);
  if (writer) chip_->note({Caveat::Kind::Stale, running.site, Address{span.start}, writer});
}

/// The packet that writes some of the span, of those that the PFP has got ahead of.
std::optional<Site> HardwareQueue::writer_behind(const Running& running, Span span, bool or_reader) const {
  if (!running.is_ahead()) return std::nullopt;
  for (const Batch& batch : running.pipe.batches) {
    if (batch.writes.overlaps(span) || (or_reader && batch.reads.overlaps(span)))
      return batch.buffer->site(batch.buffer->decoder.at(batch.end), running.site.job);
  }
  return std::nullopt;
}

}  // namespace pm4::machine
