#include "api/opencl/tie_vulkan.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "api/opencl/queues.hpp"
#include "api/vulkan/pipeline.hpp"

namespace pm4::opencl {
namespace {

using api::CallKind;
using api::Tie;

struct Place {
  CommandQueue* queue = nullptr;
  std::size_t index = 0;

  const Command& command() const { return queue->commands[index]; }
  Progress& progress() const { return queue->progress[index]; }
};

/// Zink clears an image with a render pass.
bool does_work(CallKind kind) {
  return kind == CallKind::Dispatch || kind == CallKind::Transfer || kind == CallKind::Draw ||
         kind == CallKind::Query || kind == CallKind::BeginRenderPass;
}

/// Of a copy, fill or update of a buffer.
std::uint64_t bytes_moved(const api::Value& args) {
  const api::Value info = args["pCopyBufferInfo"] ? args["pCopyBufferInfo"] : args;
  return info["pRegions"].at(0)["size"].number() + args["size"].number() + args["dataSize"].number();
}

class VulkanTier {
 public:
  /// With `trusts_callbacks` it takes Rusticl's habit for granted, until a dispatch contradicts it.
  VulkanTier(std::span<const api::HostCall> calls, bool trusts_callbacks) : process_(calls) {
    for (auto& [key, queue] : process_.queues) {
      if (trusts_callbacks && queue.worker) workers_[*queue.worker].push_back({&queue});
    }
    trusts_callbacks_ = trusts_callbacks;
  }

  std::vector<Tie> tie(const StampedSubmit& stamped) {
    std::vector<Tie> ties;
    for (const api::CommandBuffer& buffer : stamped.submit->command_buffers) {
      const std::size_t first = ties.size();
      launch_ = {};
      for (const api::Call& call : buffer.calls) ties.push_back(tie(call, stamped.stamps[ties.size()]));
      fill_in(buffer.calls, std::span{ties}.subspan(first));
      for (std::size_t i = 0; i < buffer.calls.size(); ++i) {
        Tie& own = ties[first + i];
        own.is_internal |= !does_work(buffer.calls[i].kind());
        own.evidence = std::max(own.evidence, stamped.submit->evidence);
      }
    }
    return ties;
  }

  bool is_contradicted = false;

 private:
  Tie tie(const api::Call& call, api::Stamp stamp) {
    if (call.kind() == CallKind::BindPipeline) note_pipeline(call.args()["pipeline"]);
    const bool is_dispatch = call.kind() == CallKind::Dispatch;
    if (is_dispatch) note_grid(call.args());
    const api::HostCall* const around = process_.call_around(stamp);
    if (const auto worker = workers_.find(stamp.thread); worker != workers_.end() && around == nullptr)
      return tie_on_worker(worker->second, stamp.ns, is_dispatch);
    // What a call that is no command does on its own thread is its own.
    if (around != nullptr && around->queue == 0 && !waits(*around) &&
        around->call.kind() != CallKind::HostSignal)
      return {around, 0, is_dispatch ? Evidence::Inferred : Evidence::Exact};
    Tie found;
    if (is_dispatch) found = infer_kernel(stamp.ns, around);
    if (call.kind() == CallKind::Transfer) found = infer_transfer(bytes_moved(call.args()), stamp.ns, around);
    if (found.call == nullptr && does_work(call.kind()) && around != nullptr && is_command(*around))
      found = {.call = around, .is_internal = is_dispatch};
    return found;
  }

  void note_pipeline(const api::Value& handle) {
    const std::optional<vulkan::Pipeline> pipeline = vulkan::pipeline_of(handle);
    launch_.code = pipeline ? pipeline->object->id : 0;
    launch_.entry_point = pipeline && !pipeline->stages.empty() ? pipeline->stages[0].entry_point : "";
  }

  void note_grid(const api::Value& args) {
    launch_.workgroups.reset();
    if (args["groupCountX"])
      launch_.workgroups = {args["groupCountX"].number(), args["groupCountY"].number(),
                            args["groupCountZ"].number()};
  }

  /// `queues` has the queues of that thread, each at the first command that it may have been working on last.
  Tie tie_on_worker(std::vector<Place>& queues, std::uint64_t ns, bool is_dispatch) {
    running_.clear();
    for (Place& place : queues) find_running(place, ns);
    if (!is_dispatch)
      return running_.size() == 1 ? Tie{running_[0].command().call, 0, Evidence::Exact} : Tie{};

    const auto fits = [this](const Place& place) {
      return place.command().range && place.progress().fits(*place.command().range, launch_);
    };
    const auto is_transfer = [](const Place& place) { return place.command().is_transfer(); };
    const auto kernel = std::ranges::find_if(running_, fits);
    const auto transfer = std::ranges::find_if(running_, is_transfer);
    if (kernel != running_.end()) {
      const bool is_alone = std::ranges::count_if(running_, fits) == 1 && transfer == running_.end();
      // Where the size of a workgroup is not known, only the next callback tells that it was the last piece.
      if (kernel->command().range->local || !is_alone)
        kernel->progress().add(*kernel->command().range, launch_);
      return {kernel->command().call, 0, is_alone ? Evidence::Exact : Evidence::Inferred};
    }
    // With no command running, the calls may just be missing from the capture.
    const auto was_just_called_back = [this](const Place& next) {
      const std::optional<NdRange> range =
          next.index == 0 ? std::nullopt : next.queue->commands[next.index - 1].range;
      return range && Progress{}.fits(*range, launch_);
    };
    is_contradicted |=
        running_.empty() ? std::ranges::any_of(queues, was_just_called_back) : transfer == running_.end();
    if (transfer == running_.end()) return {};
    return {transfer->command().call, 0, running_.size() == 1 ? Evidence::Exact : Evidence::Inferred, true};
  }

  void find_running(Place& from, std::uint64_t ns) {
    const std::vector<Command>& commands = from.queue->commands;
    // The calls of a submission's command buffers are not in order of time.
    while (from.index > 0 && commands[from.index - 1].latest_ns >= ns) --from.index;
    while (from.index < commands.size() && commands[from.index].latest_ns < ns) ++from.index;
    for (std::size_t i = from.index; i < std::min(commands.size(), from.index + kMostTried); ++i) {
      if (commands[i].earliest_ns <= ns && ns <= commands[i].latest_ns) running_.push_back({from.queue, i});
    }
  }

  /// Calls visit(place, is_next) for each command that is open at a time, where `is_next` is for the first
  /// kernel of its queue.
  template <class Visit>
  void for_each_open(std::uint64_t ns, Visit&& visit) {
    for (CommandQueue* const queue : process_.open_at(ns)) {
      if (trusts_callbacks_ && queue->worker) continue;
      bool is_next = true;
      for (std::size_t i = queue->first_open, tried = 0; i < queue->commands.size() && tried < kMostTried;
           ++i, ++tried) {
        const Command& command = queue->commands[i];
        if (command.call->start.ns > ns || command.finished_ns < ns || queue->progress[i].is_done()) continue;
        visit(Place{queue, i}, is_next);
        is_next = is_next && !command.range;
      }
    }
  }

  /// Commands that launch nothing never show that they have run, but a later kernel does.
  static void finish_all_but_kernels_before(const Place& place) {
    for (std::size_t i = place.queue->first_open; i < place.index; ++i) {
      if (!place.queue->commands[i].range) place.queue->progress[i].finish();
    }
  }

  Tie infer_kernel(std::uint64_t ns, const api::HostCall* around) {
    const bool is_named = process_.has_kernel(launch_.entry_point);
    const auto known = launch_.code == 0 ? kernels_.end() : kernels_.find(launch_.code);
    std::optional<Place> best;
    std::tuple<bool, bool, bool, bool, api::CallId> best_rank;
    for_each_open(ns, [&](const Place& place, bool is_next) {
      const Command& command = place.command();
      if (!command.range || (is_named && command.kernel != launch_.entry_point)) return;
      if (!place.progress().fits(*command.range, launch_)) return;
      const std::tuple rank{known != kernels_.end() && known->second == command.kernel,
                            around != nullptr && around->queue == command.call->queue, is_next,
                            command.range->local.has_value(), ~command.call->id};
      if (best && rank < best_rank) return;
      best = place;
      best_rank = rank;
    });
    if (!best) return {};
    best->progress().add(*best->command().range, launch_);
    finish_all_but_kernels_before(*best);
    kernels_.try_emplace(launch_.code, best->command().kernel);
    return {best->command().call};
  }

  Tie infer_transfer(std::uint64_t bytes, std::uint64_t ns, const api::HostCall* around) {
    std::optional<Place> best;
    std::tuple<bool, bool, bool, api::CallId> best_rank;
    for_each_open(ns, [&](const Place& place, bool is_next) {
      const Command& command = place.command();
      if (!command.is_transfer()) return;
      const std::tuple rank{command.bytes == bytes, around != nullptr && around->queue == command.call->queue,
                            is_next, ~command.call->id};
      if ((best && rank < best_rank) || (!is_next && command.bytes != bytes)) return;
      best = place;
      best_rank = rank;
    });
    if (!best) return {};
    if (best->command().bytes == bytes) best->progress().finish();
    return {best->command().call};
  }

  /// A call that has no tie is for the next work. What comes before the first command and after the last is
  /// what the implementation adds to each command buffer, even if it did so between two callbacks.
  static void fill_in(std::span<const api::Call> calls, std::span<Tie> ties) {
    const api::HostCall* next_work = nullptr;
    std::size_t last = calls.size();
    while (last > 0 && !(does_work(calls[last - 1].kind()) && ties[last - 1].call != nullptr)) --last;
    for (std::size_t i = last; i < calls.size(); ++i) {
      if (last == 0 || ties[i].call != ties[last - 1].call) ties[i] = {};
    }
    for (std::size_t i = last; i-- > 0;) {
      if (does_work(calls[i].kind())) next_work = ties[i].call;
      if (ties[i].call == nullptr) ties[i] = {next_work};
    }
    for (std::size_t i = 0; i < last; ++i) {
      if (calls[i].kind() != CallKind::Begin && calls[i].kind() != CallKind::State) break;
      ties[i] = {};
    }
  }

  ProcessCalls process_;
  bool trusts_callbacks_ = false;
  std::map<std::uint32_t, std::vector<Place>> workers_;  ///< By thread.
  std::map<std::uint64_t, std::string_view> kernels_;    ///< By Launch::code.
  std::vector<Place> running_;
  Launch launch_;
};

}  // namespace

void tie_vulkan_calls(std::span<const api::HostCall> calls, std::span<const std::size_t> submissions,
                      const std::function<StampedSubmit(std::size_t)>& load, api::Ties& ties) {
  for (const bool trusts_callbacks : {true, false}) {
    VulkanTier tier{calls, trusts_callbacks};
    for (const std::size_t submission : submissions) {
      ties.submissions[submission].ties.clear();
      try {
        const StampedSubmit stamped = load(submission);
        if (!stamped.stamps.empty()) ties.submissions[submission].ties = tier.tie(stamped);
      } catch (const Error&) {
        continue;  // Whoever loads the submission is told.
      }
    }
    if (!tier.is_contradicted) return;
  }
}

}  // namespace pm4::opencl
