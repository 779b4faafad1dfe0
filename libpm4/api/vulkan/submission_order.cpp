#include "api/vulkan/submission_order.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "api/vulkan/queue_sync.hpp"
#include "trace/calls/recording.hpp"

namespace pm4::vulkan {

/// Takes the calls in order of time. The batches of one call count as one.
class SubmissionOrder::Builder {
 public:
  Builder(std::vector<Entry>& entries, Belief belief) : entries_(entries), belief_(belief) {}

  void visit(const api::QueueCall& call) {
    const QueueSync sync = sync_of(call.call);
    process_ = call.process;
    switch (call.call.kind()) {
      case api::CallKind::Submit:
      case api::CallKind::Present: return submit(call, sync);
      case api::CallKind::HostWait: return wait_on_host(call, sync);
      case api::CallKind::Acquire:
        // It may have blocked until the image was free.
        if (belief_ != Belief::Certain) join(host_, presented_);
        return signal_all(sync, host_, true);
      case api::CallKind::HostSignal: return signal_all(sync, host_, false);
      default: return;
    }
  }

 private:
  /// No device has more. The submissions of further ones count as made by no call.
  static constexpr std::size_t kMostQueues = 64;
  static constexpr std::size_t kMostTimelinePoints = 1024;

  using Key = std::pair<std::size_t, std::uint64_t>;
  struct Queue {
    Clock awaited;
    Clock submitted;
  };
  struct Signals {
    std::map<std::uint64_t, Clock> points;  ///< A binary semaphore or a fence has the point 0.
    bool is_acquired = false;
  };

  static void join(Clock& clock, const Clock& other) {
    clock.resize(std::max(clock.size(), other.size()));
    for (std::size_t i = 0; i < other.size(); ++i) clock[i] = std::max(clock[i], other[i]);
  }
  static Scope scope_of(const SemaphoreUse& use, Scope (*side)(const SyncScope&)) {
    return side({use.stages ? short_names(use.stages) : std::vector<std::string_view>{"ALL_COMMANDS"}});
  }
  static bool is_whole(const Scope& scope) { return (scope.stages & kDeviceStages) == kDeviceStages; }

  void signal(const api::Value& handle, std::uint64_t point, const Clock& clock, bool is_acquired) {
    Signals& signals = signals_[{process_, handle.number()}];
    // Timelines only rise, so the handle is that of a new object.
    signals.points.erase(signals.points.lower_bound(point), signals.points.end());
    if (signals.points.size() == kMostTimelinePoints) signals.points.erase(signals.points.begin());
    signals.points.emplace(point, clock);
    signals.is_acquired = is_acquired;
  }

  void signal_all(const QueueSync& sync, const Clock& clock, bool is_acquired) {
    const bool is_certain = belief_ == Belief::Certain;
    for (const Batch& batch : sync.batches) {
      for (const SemaphoreUse& use : batch.signals) {
        const bool follows_all = &batch == &sync.batches.back() && is_whole(scope_of(use, Scope::source));
        signal(use.semaphore, use.value.value_or(0), follows_all || !is_certain ? clock : Clock{},
               is_acquired);
        if (belief_ == Belief::Possible && use.value) join(host_, clock);
      }
    }
    if (!sync.signalled_fence) return;
    signal(sync.signalled_fence, 0, clock, false);
    if (belief_ == Belief::Possible) join(host_, clock);
  }

  /// Returns whether it is for a swapchain's image.
  bool wait(Clock& clock, const api::Value& handle, std::optional<std::uint64_t> value, bool is_fence) {
    const api::Object* object = handle.object();
    if (value && object != nullptr &&
        *value <= object->info.extension("VkSemaphoreTypeCreateInfo")["initialValue"].number())
      return false;
    Signals& signals = signals_[{process_, handle.number()}];
    const auto found = signals.points.lower_bound(value.value_or(0));
    const bool is_exact = found != signals.points.end() && found->first == value.value_or(0);
    if (is_exact || (found != signals.points.end() && belief_ != Belief::Certain)) {
      join(clock, found->second);
    } else if (belief_ != Belief::Certain && !is_fence) {
      // Its signal may be submitted later, and the driver then holds this back.
      clock.assign(kMostQueues, SIZE_MAX);
    }
    return signals.is_acquired;
  }

  void wait_on_host(const api::QueueCall& call, const QueueSync& sync) {
    if (sync.waits_for_any && belief_ == Belief::Certain) return;
    for (const api::Value& fence : sync.awaited_fences) wait(host_, fence, {}, true);
    for (const Batch& batch : sync.batches) {
      for (const SemaphoreUse& use : batch.waits) wait(host_, use.semaphore, use.value, false);
    }
    if (sync.polled_semaphore && belief_ != Belief::Certain) {
      const Signals& signals = signals_[{process_, sync.polled_semaphore.number()}];
      if (!signals.points.empty()) join(host_, signals.points.rbegin()->second);
    }
    bound(host_);
    if (!call.call.name().ends_with("Idle")) return;
    for (const auto& [key, number] : numbers_) {
      if (key.first == process_ && (!call.queue || call.queue->handle == key.second))
        join(host_, queues_[number].submitted);
    }
  }

  /// Cuts "all" down to what has been submitted.
  void bound(Clock& clock) const {
    clock.resize(std::min(clock.size(), queues_.size()));
    for (std::size_t& end : clock) end = std::min(end, submitted_);
  }

  Stages wait_on_queue(Clock& clock, const QueueSync& sync) {
    Stages stages;
    for (const Batch& batch : sync.batches) {
      for (const SemaphoreUse& use : batch.waits) {
        const Scope scope = scope_of(use, Scope::destination);
        const bool holds_all = is_whole(scope) && &batch == sync.batches.data();
        Clock unused;
        const bool is_acquired =
            wait(holds_all || belief_ != Belief::Certain ? clock : unused, use.semaphore, use.value, false);
        if (!is_whole(scope)) (is_acquired ? stages.acquired : stages.awaited) |= scope.stages;
      }
      for (const SemaphoreUse& use : batch.signals) {
        const Scope scope = scope_of(use, Scope::source);
        if (!is_whole(scope)) stages.signalled = stages.signalled.value_or(0) | scope.stages;
      }
    }
    return stages;
  }

  void submit(const api::QueueCall& call, const QueueSync& sync) {
    if (!call.queue || (queues_.size() == kMostQueues && !numbers_.contains({process_, call.queue->handle})))
      return;
    const std::uint32_t number =
        numbers_.try_emplace({process_, call.queue->handle}, static_cast<std::uint32_t>(queues_.size()))
            .first->second;
    if (number == queues_.size()) queues_.emplace_back();
    Queue& queue = queues_[number];
    join(queue.awaited, host_);
    const Stages stages = wait_on_queue(queue.awaited, sync);
    const bool waits_within = std::ranges::any_of(sync.batches, [&sync](const Batch& batch) {
      return &batch != sync.batches.data() && !batch.waits.empty();
    });
    for (const std::size_t submission : call.submissions) {
      submitted_ = std::max(submitted_, submission + 1);
      Entry& entry = entries_[submission];
      entry.queue = number;
      entry.stages = stages;
      // An empty clock is that of a submission with no call.
      entry.clock.resize(queues_.size());
      entry.host.resize(queues_.size());
      join(entry.clock, queue.awaited);
      join(entry.host, host_);
      if (waits_within && belief_ != Belief::Certain) join(entry.clock, queue.submitted);
      queue.submitted.resize(queues_.size());
      queue.submitted[number] = submission + 1;
    }
    bound(queue.awaited);
    join(queue.submitted, queue.awaited);
    if (call.call.kind() == api::CallKind::Present) join(presented_, queue.submitted);
    signal_all(sync, queue.submitted, false);
  }

  std::vector<Entry>& entries_;
  Belief belief_;
  std::size_t process_ = 0;
  std::size_t submitted_ = 0;
  std::map<Key, std::uint32_t> numbers_;
  std::vector<Queue> queues_;
  std::map<Key, Signals> signals_;
  Clock host_;
  Clock presented_;
};

SubmissionOrder::SubmissionOrder(const Trace& trace, Belief belief) : entries_(trace.submissions().size()) {
  if (trace.calls == nullptr) return;
  Builder builder{entries_, belief};
  for (const api::QueueCall& call : trace.calls->queue_calls()) builder.visit(call);
}

}  // namespace pm4::vulkan
