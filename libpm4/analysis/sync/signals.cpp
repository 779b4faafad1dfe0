#include "analysis/sync/signals.hpp"

#include <algorithm>

namespace pm4 {
namespace {

/// pws_count has six bits.
constexpr std::size_t kLongestPwsDistance = 64;

}  // namespace

std::size_t SignalHistory::queue_of(const Submission& submission, Engine engine) {
  const QueueKey key{submission.device, engine, submission.context, submission.queue_index, submission.ring};
  const auto [entry, is_new] = queue_numbers_.try_emplace(key, queues_.size());
  if (is_new) queues_.emplace_back();
  return entry->second;
}

void SignalHistory::append(Space space, Address address, const SignalSource& source, bool is_64_bit) {
  Writes& writes = writes_[{space.device, space.vmid, address}];
  if (!writes.rising.empty() && (!writes.rising.back().value || source.value <= writes.rising.back().value)) {
    writes.rising.clear();
  }
  writes.rising.push_back(source);
  writes.is_64_bit = is_64_bit;
}

void SignalHistory::record(Space space, const Signal& signal, SignalSource source) {
  using Kind = Signal::Kind;
  const bool is_64_bit =
      signal.kind == Kind::Value64 || signal.kind == Kind::GpuClock || signal.kind == Kind::SystemClock;
  if (signal.kind == Kind::Value32 || signal.kind == Kind::Value64) source.value = signal.value;
  append(space, signal.address, source, is_64_bit);
  if (!is_64_bit) return;
  if (source.value) *source.value >>= 32;
  append(space, signal.address + Dwords{1}, source, false);
}

void SignalHistory::record(PwsCounter counter, const SignalSource& source) {
  std::deque<SignalSource>& events = queues_[source.queue].counted[static_cast<std::size_t>(counter)];
  events.push_front(source);
  if (events.size() > kLongestPwsDistance) events.pop_back();
}

const SignalSource* SignalHistory::find(Space space, const Poll& poll) const {
  if (!poll.address || poll.function == CompareFunction::Always) return nullptr;
  const auto found = writes_.find({space.device, space.vmid, *poll.address});
  if (found == writes_.end()) return nullptr;
  const auto& [rising, is_64_bit] = found->second;
  if (poll.mask > UINT32_MAX && !is_64_bit) return nullptr;
  // A query waits for a time by waiting until its slot no longer says "not ready".
  if (!rising.back().value) return poll.function == CompareFunction::NotEqual ? &rising.back() : nullptr;

  const auto passes = [&](const SignalSource& source) { return poll.passes(*source.value); };
  if (!passes(rising.back())) return nullptr;
  // A wait for a counter to reach some value ends at the first write that does, not the latest.
  const bool is_threshold =
      poll.function == CompareFunction::GreaterEqual || poll.function == CompareFunction::Greater;
  const bool keeps_order = (poll.mask & (poll.mask + 1)) == 0 && *rising.back().value <= poll.mask;
  if (!is_threshold || !keeps_order) return &rising.back();
  return &*std::ranges::partition_point(rising, [&](const SignalSource& source) { return !passes(source); });
}

const SignalSource* SignalHistory::find(std::size_t queue, const CounterWait& wait) const {
  const std::deque<SignalSource>& events = queues_[queue].counted[static_cast<std::size_t>(wait.counter)];
  return wait.distance < events.size() ? &events[wait.distance] : nullptr;
}

}  // namespace pm4
