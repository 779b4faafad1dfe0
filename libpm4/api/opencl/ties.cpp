#include "api/opencl/ties.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "api/opencl/queues.hpp"
#include "api/opencl/tie_packets.hpp"
#include "api/opencl/tie_vulkan.hpp"
#include "api/vulkan/queue_sync.hpp"

namespace pm4::opencl {
namespace {

using api::HostCall;

void add_submission(api::Ties::OfCall& call, std::size_t submission) {
  if (call.submissions.empty() || call.submissions.back() != submission)
    call.submissions.push_back(submission);
}

/// Finds the flush, gives it the calls that have no tie, and lists the submission with each call.
void finish_submission(const ProcessCalls& process, std::size_t submission, std::uint64_t ns, api::Ties& ties,
                       std::vector<bool>& has_work) {
  api::Ties::OfSubmission& own = ties.submissions[submission];
  const HostCall* last = nullptr;
  for (const api::Tie& tie : own.ties) {
    if (tie.call != nullptr && (last == nullptr || tie.call->id > last->id)) last = tie.call;
  }
  if (last == nullptr) return own.ties.clear();
  // A command may flush by itself, as one does that reads a buffer.
  const bool is_running = last->submitted && !last->is_submitted_late && last->submitted->ns > ns;
  if (is_command(*last) && !is_running) own.sender = process.flush_of(*last, ns);
  if (own.sender == nullptr) own.sender = last;
  for (api::Tie& tie : own.ties) {
    const bool is_work = tie.call != nullptr && !tie.is_internal;
    if (tie.call == nullptr) tie.call = own.sender;
    api::Ties::OfCall& call = ties.calls[tie.call->id];
    if (is_work)
      call.evidence = has_work[tie.call->id] ? std::max(call.evidence, tie.evidence) : tie.evidence;
    if (is_work) has_work[tie.call->id] = true;
    add_submission(call, submission);
  }
  add_submission(ties.calls[own.sender->id], submission);
}

void measure_commands(const ProcessCalls& process, api::Ties& ties) {
  for (const auto& [key, queue] : process.queues) {
    for (const Command& command : queue.commands) {
      if (!command.is_called_back()) continue;
      std::uint64_t start = command.earliest_ns;
      if (const HostCall* flush = process.flush_of(*command.call, command.latest_ns))
        start = std::max(start, flush->start.ns);
      bool is_known = true;
      command.call->call.args()["event_wait_list"].for_each_element([&](const api::Value& event) {
        const HostCall* const other = maker_of(event);
        if (other != nullptr && other->queue == key) return;
        is_known = is_known && other != nullptr && other->completed_ns;
        if (is_known) start = std::max(start, *other->completed_ns);
      });
      if (is_known && start <= command.latest_ns)
        ties.calls[command.call->id].busy_ns = command.latest_ns - start;
    }
  }
}

/// A wait is for the last submission that has work of its queue, or of its events' queues, by then.
void find_awaited(std::span<const HostCall> calls, api::Ties& ties) {
  std::map<std::uint64_t, std::size_t> latest;  // By queue.
  std::map<const HostCall*, std::size_t> of_events;
  for (const HostCall& call : calls) {
    api::Ties::OfCall& own = ties.calls[call.id];
    if (is_command(call) && !own.submissions.empty()) latest[call.queue] = own.submissions.back();
    const auto last = latest.find(call.queue);
    if (is_command(call) && last != latest.end() && call.call.args()["event"])
      of_events[&call] = last->second;
    if (call.status != 0 || !waits(call)) continue;
    if (last != latest.end()) own.awaited.push_back(last->second);
    call.call.args()["event_list"].for_each_element([&](const api::Value& event) {
      if (const auto found = of_events.find(maker_of(event)); found != of_events.end())
        own.awaited.push_back(found->second);
    });
    std::ranges::sort(own.awaited);
    own.awaited.erase(std::ranges::unique(own.awaited).begin(), own.awaited.end());
  }
}

}  // namespace

api::Ties find_ties(const Session& session, std::span<const HostCall> calls, std::span<const Job> jobs,
                    const std::function<StampedSubmit(std::size_t)>& load_vulkan) {
  api::Ties ties;
  ties.submissions.resize(jobs.size());
  ties.calls.resize(calls.size());
  std::vector<bool> has_work(calls.size());
  std::map<std::pair<std::size_t, bool>, std::vector<std::size_t>> by_process;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].process) by_process[{*jobs[i].process, jobs[i].has_vulkan}].push_back(i);
  }
  for (std::span rest = calls; !rest.empty();) {
    const std::size_t number = rest[0].process;
    const std::span own{rest.begin(), std::ranges::upper_bound(rest, number, {}, &HostCall::process)};
    rest = rest.subspan(own.size());
    std::vector<std::size_t>& submissions = by_process[{number, true}];
    const std::vector<std::size_t>& direct = by_process[{number, false}];
    try {
      if (!submissions.empty()) tie_vulkan_calls(own, submissions, load_vulkan, ties);
      // What Vulkan has accounted for is not looked for again, as in the packets of OpenGL.
      const bool uses_vulkan = std::ranges::any_of(submissions, [&](std::size_t each) {
        return std::ranges::any_of(ties.submissions[each].ties, &api::Tie::call);
      });
      if (!uses_vulkan) tie_packets(session, own, jobs, direct, ties);
      submissions.insert(submissions.end(), direct.begin(), direct.end());
      std::ranges::sort(submissions);
      const ProcessCalls process{own};
      for (const std::size_t each : submissions)
        finish_submission(process, each, jobs[each].ns, ties, has_work);
      measure_commands(process, ties);
      find_awaited(own, ties);
    } catch (const Error&) {
      continue;  // Whoever prints the damaged arguments is told.
    }
  }
  return ties;
}

void tie_queue_calls(std::span<api::QueueCall> queue_calls, std::span<const HostCall> calls,
                     const api::Ties& ties) {
  std::map<std::size_t, const HostCall*> waiters;  // By submission, the first.
  for (const HostCall& call : calls) {
    for (const std::size_t submission : ties.calls[call.id].awaited) waiters.try_emplace(submission, &call);
  }
  // By process, semaphore or fence, and value.
  std::map<std::tuple<std::size_t, std::uint64_t, std::uint64_t>, std::size_t> signals;
  for (api::QueueCall& call : queue_calls) {
    const vulkan::QueueSync sync = vulkan::sync_of(call.call);
    const auto follow = [&](const api::Value& object, std::uint64_t value) {
      const auto signal = signals.find({call.process, object.number(), value});
      if (signal == signals.end()) return;
      const auto waiter = waiters.find(signal->second);
      const bool is_waiting = waiter != waiters.end() && waiter->second->start.ns <= call.time_ns;
      call.parent = is_waiting ? waiter->second : ties.submissions[signal->second].sender;
    };
    if (call.submissions.empty()) {
      for (const api::Value& fence : sync.awaited_fences) follow(fence, 0);
      for (const vulkan::Batch& batch : sync.batches) {
        for (const vulkan::SemaphoreUse& wait : batch.waits) follow(wait.semaphore, wait.value.value_or(0));
      }
      continue;
    }
    const std::size_t last = call.submissions.back();
    call.parent = ties.submissions[last].sender;
    if (sync.signalled_fence) signals[{call.process, sync.signalled_fence.number(), 0}] = last;
    for (const vulkan::Batch& batch : sync.batches) {
      for (const vulkan::SemaphoreUse& use : batch.signals)
        signals[{call.process, use.semaphore.number(), use.value.value_or(0)}] = last;
    }
  }
}

}  // namespace pm4::opencl
