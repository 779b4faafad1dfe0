#include "analysis/sync/queue_links.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "api/vulkan/queue_sync.hpp"
#include "trace/fence.hpp"

namespace pm4 {
namespace {

/// A wait or a signal.
struct Use {
  QueueLink::Kind kind;
  std::size_t owner;       ///< The process or device in which `identity` means something.
  std::uint64_t identity;  ///< Unlike a handle, it is not used again where that can be helped.
  QueueParty party;
  std::uint64_t handle;
  std::string_view name;
  std::optional<std::uint64_t> value;
  std::uint64_t initial_value = 0;  ///< Of a timeline.
  bool is_optional = false;         ///< The wait may have ended by another signal.
  api::Value object;

  auto key() const { return std::tuple{kind, owner, identity, value.has_value()}; }
};

/// Takes waits and signals in order of time.
class Linker {
 public:
  void signal(const Use& use) {
    if (use.value) {
      timelines_[use.key()].emplace(*use.value, signals_.size());
    } else {
      latest_[use.key()] = signals_.size();
    }
    signals_.push_back({use});
  }

  void wait(const Use& use) {
    std::optional<std::size_t> signal;
    if (const auto found = latest_.find(use.key()); found != latest_.end()) {
      signal = found->second;
      // A wait uses up the signal of a binary semaphore, but not that of a fence.
      if (use.kind == QueueLink::Kind::Semaphore) latest_.erase(found);
    }
    waits_.push_back({use, signal});
  }

  void finish(std::vector<QueueLink>& links) {
    for (auto& [use, signal] : waits_) {
      // The signal of a timeline may be submitted after the wait. Its initial value needs none.
      if (const auto timeline = timelines_.find(use.key());
          timeline != timelines_.end() && use.value > use.initial_value) {
        const auto first = timeline->second.lower_bound(*use.value);
        if (first != timeline->second.end()) signal = first->second;
      }
      QueueLink& link =
          links.emplace_back(QueueLink{use.kind, {}, use.party, use.handle, use.name, {}, use.value});
      link.object = use.object;
      if (!signal) continue;
      signals_[*signal].is_awaited = true;
      link.signaller = signals_[*signal].use.party;
      link.signalled_value = signals_[*signal].use.value;
      // A syncobj can be replaced by calls that are not captured, and a signal of a lower value can be
      // missing.
      if (use.kind == QueueLink::Kind::Syncobj || use.is_optional || link.signalled_value != use.value)
        link.evidence = Evidence::Inferred;
    }
    for (const auto& [use, is_awaited] : signals_) {
      if (is_awaited) continue;
      links.push_back({use.kind, use.party, {}, use.handle, use.name, use.value});
      links.back().object = use.object;
    }
  }

 private:
  using Key = decltype(std::declval<Use>().key());
  struct Signalled {
    Use use;
    bool is_awaited = false;
  };
  struct Awaited {
    Use use;
    std::optional<std::size_t> signal;
  };

  std::vector<Signalled> signals_;
  std::vector<Awaited> waits_;
  std::map<Key, std::size_t> latest_;
  std::map<Key, std::map<std::uint64_t, std::size_t>> timelines_;
};

/// The first and last submission of a batch.
struct Span {
  std::optional<std::size_t> first;
  std::optional<std::size_t> last;
};

std::vector<Span> spans_of_batches(const Trace& trace, const api::QueueCall& call, std::size_t batches) {
  if (call.submissions.empty()) return std::vector<Span>(batches);
  if (batches == 1 || call.submissions.size() == 1) {
    return std::vector<Span>(batches, {call.submissions.front(), call.submissions.back()});
  }
  std::vector<Span> spans(batches);
  for (const std::size_t submission : call.submissions) {
    const auto submit = trace.contents(submission)->calls;
    if (submit == nullptr) continue;
    for (const api::Submit::Primary& primary : submit->primaries) {
      if (primary.queue_call != call.id || primary.batch >= batches) continue;
      spans[primary.batch] = {spans[primary.batch].first.value_or(submission), submission};
    }
  }
  return spans;
}

void add_call(Linker& linker, const Trace& trace, const api::QueueCall& call) {
  const vulkan::QueueSync sync = vulkan::sync_of(call.call);
  const auto use = [&](QueueLink::Kind kind, const api::Value& handle, std::optional<std::uint64_t> value,
                       std::optional<std::size_t> submission) {
    const api::Object* object = handle.object();
    return Use{
        kind,
        call.process,
        object == nullptr ? handle.number() : object->id,
        {submission, &call},
        handle.number(),
        handle.text(),
        value,
        object == nullptr ? 0 : object->info.extension("VkSemaphoreTypeCreateInfo")["initialValue"].number(),
        sync.waits_for_any,
        handle};
  };
  const std::vector<Span> spans = spans_of_batches(trace, call, sync.batches.size());
  for (std::size_t batch = 0; batch < spans.size(); ++batch) {
    for (const vulkan::SemaphoreUse& wait : sync.batches[batch].waits) {
      linker.wait(use(QueueLink::Kind::Semaphore, wait.semaphore, wait.value, spans[batch].first));
    }
    for (const vulkan::SemaphoreUse& signal : sync.batches[batch].signals) {
      linker.signal(use(QueueLink::Kind::Semaphore, signal.semaphore, signal.value, spans[batch].last));
    }
  }
  if (sync.signalled_fence) {
    const auto last = call.submissions.empty() ? std::nullopt : std::optional{call.submissions.back()};
    linker.signal(use(QueueLink::Kind::Fence, sync.signalled_fence, {}, last));
  }
  for (const api::Value& fence : sync.awaited_fences) linker.wait(use(QueueLink::Kind::Fence, fence, {}, {}));
}

void add_syncobjs(Linker& linker, const Submission& submission, std::size_t index) {
  const auto use = [&](const SyncPoint& point) {
    // Point 0 of a timeline chunk means a binary syncobj.
    const auto value = point.point == 0 ? std::nullopt : point.point;
    return Use{QueueLink::Kind::Syncobj, submission.device, point.handle, {index}, point.handle, {}, value};
  };
  for (const SyncPoint& point : submission.waits) linker.wait(use(point));
  for (const SyncPoint& point : submission.signals) linker.signal(use(point));
}

void add_dependencies(std::vector<QueueLink>& links, const std::vector<Submission>& submissions) {
  std::map<std::tuple<std::size_t, Engine, std::uint32_t, std::uint32_t, std::uint64_t>, std::size_t>
      numbered;
  for (std::size_t index = 0; index < submissions.size(); ++index) {
    const Submission& job = submissions[index];
    for (const Dependency& other : job.dependencies) {
      const auto found =
          numbered.find({job.device, other.engine, other.context, other.queue_index, other.sequence});
      links.push_back(
          {.kind = QueueLink::Kind::Dependency,
           .signaller = found == numbered.end() ? std::nullopt : std::optional{QueueParty{found->second}},
           .waiter = QueueParty{index},
           .handle = other.sequence});
    }
    if (job.context && job.sequence) {
      numbered[{job.device, job.engine, *job.context, job.queue_index, *job.sequence}] = index;
    }
  }
}

}  // namespace

std::string_view name_of(QueueLink::Kind kind) {
  constexpr std::array kNames{"semaphore", "fence", "syncobj", "dependency"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::vector<QueueLink> queue_links(const Trace& trace, Range range) {
  const std::vector<Submission>& submissions = trace.submissions();
  Linker linker;
  std::vector<bool> has_call(submissions.size());
  if (trace.calls != nullptr) {
    for (const api::QueueCall& call : trace.calls->queue_calls()) {
      add_call(linker, trace, call);
      for (const std::size_t submission : call.submissions) has_call[submission] = true;
    }
  }
  for (std::size_t index = 0; index < submissions.size(); ++index) {
    if (!has_call[index] && has_sync_handles(trace, index)) add_syncobjs(linker, submissions[index], index);
  }
  std::vector<QueueLink> links;
  linker.finish(links);
  add_dependencies(links, submissions);
  if (range.first == 0 && (submissions.empty() || range.contains(submissions.size() - 1))) return links;
  const auto is_in = [range](const std::optional<QueueParty>& party) {
    return party && party->submission && range.contains(*party->submission);
  };
  std::erase_if(links, [&](const QueueLink& link) { return !is_in(link.signaller) && !is_in(link.waiter); });
  return links;
}

}  // namespace pm4
