#include "cp/waits.hpp"

#include <algorithm>
#include <ranges>

namespace pm4 {
namespace {

using Outcome = Wait::Outcome;

constexpr std::size_t kLookBack = 32;

/// Whether a value that passes lies beyond the least that does.
bool is_later_point(const Poll& poll, std::uint64_t value) {
  const bool is_threshold =
      poll.function == CompareFunction::GreaterEqual || poll.function == CompareFunction::Greater;
  return is_threshold && poll.passes((value & poll.mask) - 1);
}

/// Of a run of rising values that ends in `last`, the first that passes, unless that is the last.
const Version* first_passing(const Poll& poll, const History& history, std::uint64_t last) {
  const bool is_threshold =
      poll.function == CompareFunction::GreaterEqual || poll.function == CompareFunction::Greater;
  const bool keeps_order = (poll.mask & (poll.mask + 1)) == 0 && last <= poll.mask && !poll.is_signed;
  if ((!is_threshold && poll.function != CompareFunction::Equal) || !keeps_order) return nullptr;
  const auto run = std::span{history.versions}.subspan(history.rising);
  if (run.empty() || run.back().value > poll.mask) return nullptr;
  const auto found = std::ranges::partition_point(run, [&](const Version& version) {
    return is_threshold ? !poll.passes(*version.value) : *version.value < poll.reference;
  });
  return found != run.end() && poll.passes(*found->value) ? &*found : nullptr;
}

const Version* latest_passing(const Poll& poll, const History& history, std::uint64_t last) {
  if (const Version* found = first_passing(poll, history, last)) return found;
  for (const Version& version : history.versions | std::views::reverse | std::views::take(kLookBack)) {
    if (version.value && poll.passes(*version.value)) return &version;
  }
  return nullptr;
}

void pass(Wait& wait, const Version& version) {
  wait.outcome = version.value ? Outcome::Passes : Outcome::MayPass;
  wait.signal = version.writer;
  wait.value = version.value ? std::optional{*version.value & wait.poll->mask} : std::nullopt;
  wait.evidence = Evidence::Inferred;
}

/// The write that stands if the conditional ones after it do not run, where that passes.
const Version* passing_if_skipped(const Poll& poll, const History& history) {
  for (const Version& version : history.versions | std::views::reverse | std::views::take(kLookBack)) {
    if (!version.value || poll.passes(*version.value)) return &version;
    if (!version.writer.is_conditional) break;
  }
  return nullptr;
}

/// The last write fails. The wait may pass all the same if that write is not the last to land.
void judge_failing(Wait& wait, const MemoryState& memory, const History& history) {
  const Poll& poll = *wait.poll;
  const Writer last = *wait.signal;
  const Version* earlier = latest_passing(poll, history, *wait.value);
  wait.outcome = Outcome::Blocked;
  wait.was_overwritten = earlier != nullptr;
  if (earlier != nullptr && (earlier->writer.queue != wait.queue || last.queue != wait.queue))
    return pass(wait, *earlier);
  if (const Version* left = last.is_conditional ? passing_if_skipped(poll, history) : nullptr)
    return pass(wait, *left);
  for (const Version& late : memory.in_flight(*poll.address, poll.mask)) {
    // Until it lands, the wait sees what was there before.
    wait.evidence = Evidence::Inferred;
    if (late.writer.landing != last.landing && (!late.value || poll.passes(*late.value)))
      return pass(wait, late);
  }
  if (last.queue != wait.queue) wait.evidence = Evidence::Inferred;
}

}  // namespace

bool can_pass(const Poll& poll) {
  // The masked value lies from 0 to the mask, and is the reference only if the mask has all its bits.
  return poll.passes(0) || poll.passes(poll.mask) || poll.passes(poll.reference) || poll.passes(INT64_MAX) ||
         poll.passes(std::uint64_t{1} << 63);
}

void judge_poll(Wait& wait, const MemoryState& memory, std::uint64_t epoch) {
  const Poll& poll = *wait.poll;
  if (!can_pass(poll)) {
    wait.outcome = Outcome::Never;
    wait.evidence = Evidence::Exact;
    return;
  }
  if (!poll.address) return;
  const Reading now = memory.read(*poll.address, poll.mask);
  if (now.writer == nullptr && !memory.has_forgotten()) return;
  wait.outcome = Outcome::MayPass;
  if (now.writer == nullptr || (now.may_differ && !(now.value && poll.passes(*now.value)))) return;
  wait.signal = *now.writer;
  wait.value = now.value;
  if (!now.value) return;

  wait.is_fresh =
      now.writer->queue == wait.queue && now.writer->epoch == epoch && !now.writer->is_conditional;
  const bool is_sure = now.is_certain && now.writer->epoch == epoch && !wait.is_conditional;
  wait.evidence = is_sure ? Evidence::Exact : Evidence::Inferred;
  // Versions are as wide as their writes, and may not cover a wider poll.
  const History* history = memory.history(*poll.address);
  if (history != nullptr && poll.mask > UINT32_MAX && memory.read(*poll.address, 0xff).writer != now.writer) {
    history = nullptr;
  }
  static const History kNoHistory;
  if (!poll.passes(*now.value))
    return judge_failing(wait, memory, history != nullptr ? *history : kNoHistory);
  wait.outcome = Outcome::Passes;
  if (history == nullptr || history->versions.empty()) return;
  // A wait for a counter to reach some value ends at the first write that does, not the latest.
  if (const Version* first = first_passing(poll, *history, *now.value)) {
    const bool is_as_sure = is_sure && first->writer.is_certain && first->writer.epoch == epoch;
    pass(wait, *first);
    if (is_as_sure) wait.evidence = Evidence::Exact;
  } else if (const auto& before = history->versions.back().value;
             before && poll.passes(*before) && memory.is_in_flight(*now.writer)) {
    // It may pass on the old value, without waiting for anything.
    wait.evidence = Evidence::Inferred;
  }
}

void OpenWaits::add(const Wait& wait) {
  if (waits_.size() == kLimit) return;
  by_address_.emplace(wait.poll->address->value(), waits_.size());
  waits_.push_back(wait);
}

void OpenWaits::note_write(Address va, Bytes size, const Writer& writer, const MemoryState& memory) {
  constexpr std::int64_t kLooksOfWrite = 64;
  if (by_address_.empty()) return;
  budget_ += kLooksOfWrite;
  auto at = by_address_.lower_bound(va.value() - std::min<std::uint64_t>(va.value(), 7));
  while (at != by_address_.end() && at->first < va.value() + size.count) {
    Wait& wait = waits_[at->second];
    const Poll& poll = *wait.poll;
    const Reading now = memory.read(*poll.address, poll.mask);
    const bool is_touched =
        now.may_differ || (now.writer != nullptr && now.writer->packet.id == writer.packet.id);
    const bool ends_it = is_touched && (now.may_differ || !now.value || poll.passes(*now.value));
    if (--budget_ < 0) {
      // It is not followed further, so nothing is held against it.
      if (!wait.is_ended()) wait.outcome = Outcome::MayPass;
    } else if (ends_it && writer.queue != wait.queue) {
      wait.beside = writer;
      wait.beside->is_certain &= now.value && now.is_certain;
    } else {
      if (ends_it && !wait.behind) {
        wait.behind = writer;
        wait.is_on_timeline = now.value && !now.may_differ && is_later_point(poll, *now.value);
      }
      ++at;
      continue;
    }
    at = by_address_.erase(at);
  }
}

void OpenWaits::drop_ended() {
  // Once in a while, so that waits which never end are not gone through for each submission.
  if (waits_.size() <= 2 * kept_ && waits_.size() < kLimit / 2 + kept_ / 2) return;
  if (waits_.size() == kept_) return;
  std::erase_if(waits_, [](const Wait& wait) { return wait.is_ended(); });
  kept_ = waits_.size();
  by_address_.clear();
  for (std::size_t at = 0; at < kept_; ++at) by_address_.emplace(waits_[at].poll->address->value(), at);
}

}  // namespace pm4
