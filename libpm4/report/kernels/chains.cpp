#include "report/kernels/chains.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "analysis/commands/coverage.hpp"
#include "analysis/state/point.hpp"
#include "api/opencl/calls.hpp"
#include "api/opencl/source.hpp"
#include "report/call_text.hpp"
#include "report/call_tree.hpp"
#include "report/describe.hpp"
#include "report/shaders/kernel_view.hpp"
#include "report/trace_json.hpp"

namespace pm4 {
namespace {

using api::HostCall;

/// What both forms show.
struct Chains {
  Chains(const Session& of, Range submissions)
      : session(of),
        trace(of.trace()),
        ties(trace.calls->ties()),
        range(submissions),
        kernels(trace),
        completions(of) {
    shaders = survey_shaders(session, range, [this](const ShaderSurvey::Use& use) {
      kernels.add(use);
      if (use.origin.enqueue != nullptr) dispatches[use.origin.enqueue].push_back(use);
    });
    std::vector<PacketId> firsts;
    for (const Kernel& kernel : kernels.kernels()) {
      if (!kernel.codes.empty()) firsts.push_back(kernel.codes[0].first_use.origin.id);
    }
    arguments = arguments_at(session, firsts);
    choose_calls();
  }

  bool is_whole() const {
    return range.first == 0 && range.contains(std::max<std::size_t>(ties.submissions.size(), 1) - 1);
  }

  /// Of some submissions: the calls that they hold or that wait for them, and those that set their arguments.
  void choose_calls() {
    const std::span all = trace.calls->host_calls();
    std::vector<bool> is_chosen(all.size(), is_whole());
    const auto is_in_range = [this](std::size_t submission) { return range.contains(submission); };
    for (const HostCall& call : all) {
      const api::Ties::OfCall& own = ties.calls[call.id];
      if (std::ranges::none_of(own.submissions, is_in_range) &&
          std::ranges::none_of(own.awaited, is_in_range))
        continue;
      is_chosen[call.id] = true;
      for (const HostCall* const input : call.inputs) is_chosen[input->id] = true;
    }
    for (const HostCall& call : all) {
      if (is_chosen[call.id]) calls.push_back(&call);
    }
  }

  /// Calls visit(submission, mapping, first, end) for each of its submissions, with the calls that it is or
  /// caused.
  template <class Visit>
  void for_each_part(const HostCall& call, Visit&& visit) {
    for (const std::size_t submission : ties.calls[call.id].submissions) {
      if (!range.contains(submission)) continue;
      const Mapped& mapped = mapped_at(submission);
      std::vector<const MappedCall*> own;
      for (auto [each, end] = mapped.by_host.equal_range(&call); each != end; ++each)
        own.push_back(each->second);
      visit(submission, mapped.mapping, own);
    }
  }

  Cost cost_of(const HostCall& call) {
    Cost cost;
    for_each_part(call, [&](std::size_t /*submission*/, const CallMapping& /*mapping*/, const auto& own) {
      for (const MappedCall* const each : own)
        cost += {each->packets, each->dwords,
                 each->packets == 0 ? Evidence::Exact : std::max(each->evidence, each->host_evidence)};
    });
    return cost;
  }

  std::span<const ShaderSurvey::Use> dispatches_of(const HostCall& call) const {
    const auto found = dispatches.find(&call);
    return found == dispatches.end() ? std::span<const ShaderSurvey::Use>{} : found->second;
  }

  const Session& session;
  const Trace& trace;
  const api::Ties& ties;
  Range range;
  KernelSurvey kernels;
  Completions completions;
  ShaderSurvey shaders;
  std::map<const HostCall*, std::vector<ShaderSurvey::Use>> dispatches;
  std::map<PacketId, std::vector<opencl::Argument>> arguments;  ///< At the first dispatch of each kernel.
  std::vector<const HostCall*> calls;

 private:
  struct Mapped {
    CallMapping mapping;
    std::multimap<const HostCall*, const MappedCall*> by_host;
    std::uint64_t used = 0;
  };

  /// The calls of several queues alternate, so the latest few submissions are kept.
  const Mapped& mapped_at(std::size_t submission) {
    constexpr std::size_t kMostKept = 64;
    if (!kept_.contains(submission)) {
      if (kept_.size() == kMostKept)
        kept_.erase(std::ranges::min_element(kept_, {}, [](const auto& each) { return each.second.used; }));
      Mapped& mapped =
          kept_[submission] = {{session, submission, trace.contents(submission), Causes::LeftOut}};
      for (const MappedCall& call : mapped.mapping.calls()) mapped.by_host.emplace(call.host, &call);
    }
    kept_[submission].used = ++uses_;
    return kept_[submission];
  }

  std::map<std::size_t, Mapped> kept_;
  std::uint64_t uses_ = 0;
};

class SubmitChainText {
 public:
  SubmitChainText(Output& out, Chains& chains, api::Detail detail)
      : out_(out), chains_(chains), detail_(detail) {
    for (const api::QueueCall& call : chains.trace.calls->queue_calls())
      queue_calls_.emplace(call.parent, &call);
  }

  void write(const HostCall& call) {
    const api::Ties::OfCall& tied = chains_.ties.calls[call.id];
    write_host_call(begin_cost_line(out_, 0, chains_.cost_of(call)), call, detail_);
    const bool has_work =
        call.call.kind() == api::CallKind::Dispatch || call.call.kind() == api::CallKind::Transfer;
    if (has_work && !tied.submissions.empty()) write_evidence(out_, tied.evidence);
    if (opencl::runs_kernel(call) && call.status == 0 && tied.submissions.empty())
      out_.styled(Style::Dim, " - no dispatch was found");
    if (opencl::waits(call) && call.end_ns)
      out_.styled(Style::Dim, " - " + describe_duration(*call.end_ns - call.start.ns));
    out_ << '\n';
    chains_.for_each_part(call,
                          [&](std::size_t /*submission*/, const CallMapping& /*mapping*/, const auto& own) {
                            for (const MappedCall* const each : own)
                              write_child(*each, tied.evidence == Evidence::Exact && has_work);
                          });
    for (const ShaderSurvey::Use& use : chains_.dispatches_of(call)) write_dispatch(call, use);
    write_sent(call);
    ShaderLines lines;
    for (const std::size_t submission : tied.awaited) {
      if (chains_.range.contains(submission))
        add_completion(lines, chains_.trace, chains_.completions.of(submission));
    }
    write_below(lines);
  }

 private:
  void write_below(const ShaderLines& lines) {
    for (const ShaderLine& line : lines) {
      write_line(begin_cost_line(out_, 0), line);
      out_ << '\n';
    }
  }

  void write_child(const MappedCall& call, bool is_under_exact) {
    if (call.parent() == nullptr) return;
    write_call(begin_cost_line(out_, 1, {call.packets, call.dwords, call.evidence}), call, detail_,
               Parent::Omitted);
    if (is_under_exact && call.evidence == Evidence::Exact) write_evidence(out_, call.host_evidence);
    write_internal_work(out_, call, "  + ");
    out_ << '\n';
  }

  void write_dispatch(const HostCall& call, const ShaderSurvey::Use& use) {
    const std::optional<Extent>& workgroup =
        chains_.shaders.shaders[use.shaders.at(0)].shader.resources.workgroup_size;
    begin_cost_line(out_, 1).styled(Style::Draw, "dispatch:" + std::to_string(use.number))
        << "  packet:" << to_string(use.origin.id) << ' ' << use.origin.packet << "  "
        << describe_range(call, use.grid, workgroup) << '\n';
    ShaderLines lines;
    if (const auto found = chains_.arguments.find(use.origin.id); found != chains_.arguments.end())
      add_arguments(lines, found->second);
    write_below(lines);
  }

  /// The submits and waits that it caused, and the submissions that it sent with what the driver added to
  /// them.
  void write_sent(const HostCall& call) {
    auto [next, end] = queue_calls_.equal_range(&call);
    const auto write_queue_calls = [&, &first = next, last = end](std::size_t submission) {
      for (; first != last; ++first) {
        const std::vector<std::size_t>& made = first->second->submissions;
        if (submission != SIZE_MAX && (made.empty() || made.front() > submission)) break;
        if (!made.empty() && !chains_.range.contains(made.front())) continue;
        write_queue_call(begin_cost_line(out_, 1), *first->second, detail_);
        out_ << '\n';
      }
    };
    chains_.for_each_part(call, [&](std::size_t submission, const CallMapping& mapping, const auto& /*own*/) {
      if (chains_.ties.submissions[submission].sender != &call) return;
      write_queue_calls(submission);
      const Coverage coverage = coverage_of(chains_.session, submission, mapping);
      const Cost of_calls = coverage.of(Owner::Call);
      const Cost rest{coverage.all.packets - of_calls.packets, coverage.all.dwords - of_calls.dwords,
                      coverage.inferred_driver == 0 ? Evidence::Exact : Evidence::Inferred};
      begin_cost_line(out_, 1, rest).styled(Style::Heading, "submission ")
          << submission << ": " << describe(chains_.trace.submissions()[submission]);
      out_.styled(Style::Dim, "; the driver's own packets") << '\n';
    });
    write_queue_calls(SIZE_MAX);
  }

  Output& out_;
  Chains& chains_;
  api::Detail detail_;
  std::multimap<const HostCall*, const api::QueueCall*> queue_calls_;
};

/// Those that led to no kernel that was enqueued, such as a build that failed.
void write_other_compile_calls(Output& out, const Chains& chains) {
  std::vector<bool> is_shown(chains.ties.calls.size());
  for (const Kernel& kernel : chains.kernels.kernels()) {
    for (const HostCall* const call : opencl::compile_calls_of(*kernel.first_enqueue))
      is_shown[call->id] = true;
  }
  ShaderLines lines{{0, {{"other calls that compile", Style::Heading}}}};
  for (const HostCall* const call : chains.calls) {
    if (opencl::is_in_compile_chain(*call) && !is_shown[call->id]) add_compile_call(lines, *call);
  }
  if (lines.size() > 1) write_lines(out, lines);
}

void write_wait_record(JsonWriter& json, const HostCall& call, const Completion& completion) {
  json.begin_record("host_wait").member("command", call.id).member("submission", completion.submission);
  json.member("evidence", name_of(Evidence::Inferred));
  json.member("handle", completion.fence ? std::optional{Hex{completion.fence.number()}} : std::nullopt);
  json.member("value", completion.timeline_value).key("signal");
  if (const std::optional<Completion::Signal>& signal = completion.signal) {
    json.begin_object().member("submission", signal->id.submission).member("index", signal->id.index);
    json.member("name", signal->name)
        .member("address", signal->va)
        .member("value", signal->value)
        .end_object();
  } else {
    json.value(std::nullopt);
  }
  json.end_record();
}

}  // namespace

void write_chains(Output& out, const Session& session, Range submissions, api::Detail detail) {
  Chains chains{session, submissions};
  for (const Kernel& kernel : chains.kernels.kernels()) {
    ShaderLines lines;
    if (chains.is_whole() || !kernel.codes.empty())
      add_compile_chain(lines, chains.trace, kernel, chains.shaders);
    write_lines(out, lines);
  }
  write_other_compile_calls(out, chains);
  (out.position() == 0 ? out : out << '\n')
          .styled(Style::Dim, " packets  dwords  ")
          .styled(Style::Heading, "submit chain")
      << '\n';
  SubmitChainText text{out, chains, detail};
  for (const HostCall* const call : chains.calls) {
    if (!opencl::is_in_compile_chain(*call) || !chains.ties.calls[call->id].submissions.empty())
      text.write(*call);
  }
  write_call_tree(out, session, submissions, detail, Shown::Untied);
}

void write_chains_json(Output& out, const Session& session, Range submissions) {
  Chains chains{session, submissions};
  JsonWriter json{out};
  for (std::size_t device = 0; device < chains.trace.devices.size(); ++device)
    write_device_record(json, chains.trace, device);
  for (const HostCall* const call : chains.calls) {
    const api::Ties::OfCall& tied = chains.ties.calls[call->id];
    begin_host_call_record(json, chains.trace, *call, chains.cost_of(*call)).key("dispatches").begin_array();
    for (const ShaderSurvey::Use& use : chains.dispatches_of(*call)) {
      json.begin_object().member("id", use.number).member("submission", use.origin.id.submission);
      json.member("index", use.origin.id.index).member("evidence", name_of(use.origin.enqueue_evidence));
      if (use.grid.workgroups) json.key("workgroups").array(*use.grid.workgroups);
      json.member("waves", use.grid.waves).end_object();
    }
    json.end_array().end_record();
    for (const ShaderSurvey::Use& use : chains.dispatches_of(*call)) {
      if (const auto found = chains.arguments.find(use.origin.id); found != chains.arguments.end())
        write_argument_records(json, *call, found->second);
    }
    for (const std::size_t submission : tied.awaited) {
      if (submissions.contains(submission)) write_wait_record(json, *call, chains.completions.of(submission));
    }
  }
  for (const Kernel& kernel : chains.kernels.kernels()) {
    if (chains.is_whole() || !kernel.codes.empty())
      write_kernel_record(json, chains.trace, kernel, chains.shaders);
  }
  write_submissions_json(out, session, submissions);
}

}  // namespace pm4
