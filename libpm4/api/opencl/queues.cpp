#include "api/opencl/queues.hpp"

#include <algorithm>
#include <functional>
#include <set>

namespace pm4::opencl {
namespace {

/// Vulkan and the hardware take at least this many workgroups along an axis. A larger grid may be split.
constexpr std::uint64_t kLeastGridLimit = 65535;

std::uint64_t product_of(const NdRange::Sizes& sizes) { return sizes[0] * sizes[1] * sizes[2]; }

/// Empty if the size of a workgroup is not known.
std::optional<NdRange::Sizes> workgroups_for(const NdRange& range, const Launch& launch) {
  const std::optional<NdRange::Sizes>& size = range.local ? range.local : launch.size;
  return size ? std::optional{range.workgroups(*size)} : std::nullopt;
}

bool divides(const NdRange::Sizes& parts, const NdRange::Sizes& whole) {
  return std::ranges::equal(parts, whole, [](auto part, auto all) { return part != 0 && all % part == 0; });
}

Command command_of(const api::HostCall& call) {
  Command command{&call, call.start.ns, call.submitted ? call.submitted->ns : kNever,
                  call.completed_ns.value_or(kNever)};
  if (runs_kernel(call)) {
    if (const NdRange range = NdRange::of(call); !range.is_empty()) command.range = range;
    command.kernel = kernel_name(call);
  } else if (const api::Value size = call.call.args()["size"]) {
    command.bytes = size.number();
  }
  return command;
}

/// Threads that enqueue at once may reach the queue in another order than they began in. Callbacks show it.
void follow_callbacks(CommandQueue& queue) {
  std::vector<Command> called;
  std::ranges::copy_if(queue.commands, std::back_inserter(called), &Command::is_called_back);
  std::ranges::stable_sort(called, {}, &Command::latest_ns);
  auto next = called.begin();
  for (Command& command : queue.commands) {
    if (command.is_called_back()) command = *next++;
  }
  // One that has no callback of its own follows only those whose enqueue had returned.
  std::size_t before = 0;
  std::size_t returned = 0;
  for (Command& command : queue.commands) {
    while (returned < before && called[returned].call->end_ns <= command.call->start.ns) ++returned;
    const std::size_t earlier = command.is_called_back() ? before++ : returned;
    if (earlier > 0) command.earliest_ns = std::max(command.earliest_ns, called[earlier - 1].latest_ns);
  }
  const auto thread_of = [](const Command& command) { return command.call->submitted->thread; };
  if (!called.empty() && std::ranges::count(called, thread_of(called[0]), thread_of) == std::ssize(called))
    queue.worker = thread_of(called[0]);
}

}  // namespace

bool Progress::fits(const NdRange& range, const Launch& launch) const {
  if (is_done_ || !launch.workgroups || product_of(*launch.workgroups) == 0) return false;
  const NdRange::Sizes& given = *launch.workgroups;
  const bool is_at_limit = std::ranges::max(given) >= kLeastGridLimit;
  const std::optional<NdRange::Sizes> wanted = workgroups_for(range, launch);
  if (!wanted) {
    const bool is_inside = std::ranges::equal(given, range.global, std::less_equal{});
    return divides(given, range.global) || (is_inside && (is_at_limit || workgroups_ != 0));
  }
  if (!std::ranges::equal(given, *wanted, std::less_equal{})) return false;
  if (workgroups_ != 0) return product_of(given) <= product_of(*wanted) - workgroups_;
  if (range.local && launch.size && range.local != launch.size) return false;
  if (!range.local && !divides(*launch.size, range.global)) return false;
  // Workgroups that are smaller than the others may be launched by themselves.
  const auto is_whole_part = [&](std::size_t axis) {
    return given[axis] == std::max<std::uint64_t>(range.global[axis] / (*range.local)[axis], 1);
  };
  return given == *wanted || is_at_limit ||
         (range.local && is_whole_part(0) && is_whole_part(1) && is_whole_part(2));
}

void Progress::add(const NdRange& range, const Launch& launch) {
  const NdRange::Sizes given = launch.workgroups.value_or(NdRange::Sizes{});
  workgroups_ += product_of(given);
  const std::optional<NdRange::Sizes> wanted = workgroups_for(range, launch);
  is_done_ = wanted ? workgroups_ >= product_of(*wanted)
                    : std::ranges::max(given) < kLeastGridLimit || divides(given, range.global);
}

void CommandQueue::advance_to(std::uint64_t ns) {
  while (first_open < commands.size() &&
         (progress[first_open].is_done() || commands[first_open].finished_ns < ns))
    ++first_open;
}

ProcessCalls::ProcessCalls(std::span<const api::HostCall> calls) {
  std::map<std::uint64_t, std::size_t> finished;
  std::set<std::string_view> kernels;
  for (const api::HostCall& call : calls) {
    by_thread_[call.start.thread].push_back(&call);
    if (is_command(call)) kernels.insert(queues[call.queue].commands.emplace_back(command_of(call)).kernel);
    const bool does_wait = waits(call);
    if (does_wait || call.call.kind() == api::CallKind::Submit) flushes_.push_back(&call);
    if (does_wait && call.end_ns && call.status == 0) note_wait(call, finished);
  }
  kernels_.assign(kernels.begin(), kernels.end());
  for (auto& [key, queue] : queues) {
    follow_callbacks(queue);
    queue.progress.resize(queue.commands.size());
    unopened_.push_back(&queue);
  }
  std::ranges::stable_sort(unopened_, std::greater{},
                           [](const CommandQueue* queue) { return queue->commands[0].call->start.ns; });
}

/// `finished` counts the commands of each queue that an earlier clFinish has waited for.
void ProcessCalls::note_wait(const api::HostCall& wait, std::map<std::uint64_t, std::size_t>& finished) {
  const auto finish = [&](Command& command) {
    command.finished_ns = std::min(command.finished_ns, *wait.end_ns);
    command.latest_ns = std::min(command.latest_ns, *wait.end_ns);
  };
  const auto finish_event = [&](const api::HostCall* enqueue) {
    const auto queue = enqueue == nullptr ? queues.end() : queues.find(enqueue->queue);
    if (queue == queues.end()) return;
    std::vector<Command>& commands = queue->second.commands;
    const auto found = std::ranges::lower_bound(commands, enqueue, {}, &Command::call);
    if (found != commands.end() && found->call == enqueue) finish(*found);
  };
  if (is_command(wait)) return finish_event(&wait);
  wait.call.args()["event_list"].for_each_element(
      [&](const api::Value& event) { finish_event(maker_of(event)); });
  const auto queue = queues.find(wait.queue);
  if (queue == queues.end()) return;
  std::vector<Command>& commands = queue->second.commands;
  for (std::size_t& next = finished[wait.queue];
       next < commands.size() && commands[next].call->end_ns.value_or(kNever) <= wait.start.ns; ++next) {
    finish(commands[next]);
  }
}

const api::HostCall* ProcessCalls::call_around(api::Stamp stamp) const {
  const auto thread = by_thread_.find(stamp.thread);
  if (thread == by_thread_.end()) return nullptr;
  const auto after = std::ranges::upper_bound(thread->second, stamp.ns, {},
                                              [](const api::HostCall* call) { return call->start.ns; });
  return after != thread->second.begin() && after[-1]->end_ns.value_or(kNever) >= stamp.ns ? after[-1]
                                                                                           : nullptr;
}

const api::HostCall* ProcessCalls::flush_of(const api::HostCall& command, std::uint64_t by_ns) const {
  // A flush of another queue counts only for want of one of its own.
  const api::HostCall* other = nullptr;
  auto flush = std::ranges::lower_bound(flushes_, &command);
  for (std::size_t tried = 0; flush != flushes_.end() && tried < kMostTried; ++flush, ++tried) {
    if ((*flush)->start.ns > by_ns) break;
    if ((*flush)->queue == command.queue) return *flush;
    if (other == nullptr || other->queue != 0) other = *flush;
  }
  return other;
}

bool ProcessCalls::has_kernel(std::string_view name) const {
  return !name.empty() && std::ranges::binary_search(kernels_, name);
}

const std::vector<CommandQueue*>& ProcessCalls::open_at(std::uint64_t ns) {
  for (; !unopened_.empty() && unopened_.back()->commands[0].call->start.ns <= ns; unopened_.pop_back())
    open_.push_back(unopened_.back());
  std::erase_if(open_, [ns](CommandQueue* queue) {
    queue->advance_to(ns);
    return queue->first_open == queue->commands.size();
  });
  if (open_.size() > kMostTried) open_.erase(open_.begin(), open_.end() - kMostTried);
  return open_;
}

}  // namespace pm4::opencl
