#include "analysis/kernels/kernels.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "api/opencl/calls.hpp"
#include "cp/processor.hpp"
#include "trace/calls/recording.hpp"

namespace pm4 {

KernelSurvey::KernelSurvey(const Trace& trace) {
  if (!trace.calls) return;
  std::map<std::tuple<std::size_t, const api::HostCall*, std::string_view>, std::size_t> numbers;
  std::vector<std::vector<std::uint64_t>> times;
  for (const api::HostCall& call : trace.calls->host_calls()) {
    if (!opencl::runs_kernel(call) || call.status != 0) continue;
    const api::HostCall* const origin = opencl::origin_of_kernel(call);
    // A program can be built again.
    const api::HostCall* program =
        origin == nullptr ? nullptr : opencl::maker_of(origin->call.args()["program"]);
    if (origin != nullptr && !origin->inputs.empty()) program = origin->inputs.back();
    const auto [number, is_new] =
        numbers.try_emplace({call.process, program, opencl::kernel_name(call)}, kernels_.size());
    if (is_new) kernels_.push_back({&call});
    times.resize(kernels_.size());
    ++kernels_[kernel_of_enqueue_[&call] = number->second].enqueues;
    const std::optional<std::uint64_t> busy = trace.calls->ties().calls[call.id].busy_ns;
    if (busy && !is_new) times[number->second].push_back(*busy);
  }
  for (std::size_t i = 0; i < times.size(); ++i) {
    std::ranges::sort(times[i]);
    if (!times[i].empty()) kernels_[i].later_busy_ns = times[i][(times[i].size() - 1) / 2];
  }
}

void KernelSurvey::add(const ShaderSurvey::Use& use) {
  const auto found = kernel_of_enqueue_.find(use.origin.enqueue);
  if (found == kernel_of_enqueue_.end() || use.shaders.empty()) return;
  Kernel& kernel = kernels_[found->second];
  const auto [code, is_new] =
      codes_.try_emplace({found->second, use.pipeline, use.shaders[0]}, kernel.codes.size());
  if (is_new) kernel.codes.push_back({use});
  ++kernel.codes[code->second].dispatches;
}

bool is_compiled_for(const Trace& trace, const api::HostCall& enqueue, const PipelineSource& pipeline) {
  const std::uint64_t end = pipeline.created_ns + pipeline.duration_ns;
  const std::optional<std::uint64_t> busy = trace.calls->ties().calls[enqueue.id].busy_ns;
  return end > (busy ? enqueue.submitted->ns - *busy : enqueue.start.ns);
}

std::map<PacketId, std::vector<opencl::Argument>> arguments_at(const Session& session,
                                                               const std::vector<PacketId>& dispatches) {
  std::map<PacketId, std::vector<opencl::Argument>> found;
  std::set<std::size_t> submissions;
  for (const PacketId id : dispatches) submissions.insert(found.try_emplace(id).first->first.submission);
  Processor cp{session.trace()};
  for (const std::size_t submission : submissions) {
    const std::shared_ptr<const Contents> contents = session.trace().contents(submission);
    const CallMapping mapping{session, submission, contents, Causes::LeftOut};
    WorkInspector inspector{session, submission, *contents, mapping};
    cp.begin_submission(submission, *contents);
    for (Walker walker{session, submission, contents}; const Step* step = walker.next();
         walker.skip_padding()) {
      cp.visit(*step);
      if (is_work(*step) && found.contains(step->id))
        found[step->id] = inspector.inspect(*step, cp.state()).arguments;
    }
  }
  return found;
}

}  // namespace pm4
