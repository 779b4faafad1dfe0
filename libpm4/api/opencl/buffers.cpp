#include "api/opencl/buffers.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "api/opencl/arguments.hpp"
#include "api/opencl/calls.hpp"
#include "api/vulkan/radv_user_data.hpp"
#include "cp/processor.hpp"
#include "trace/calls/recording.hpp"

namespace pm4::opencl {
namespace {

/// A buffer that no kernel is seen to be given is looked for in this many enqueues.
constexpr int kMostTries = 4;

class BufferFinder {
 public:
  BufferFinder(const Session& session, std::vector<Resource>& resources)
      : session_(session), ties_(session.trace().calls->ties()), resources_(resources) {}

  void run() {
    const std::span calls = session_.trace().calls->host_calls();
    std::map<std::size_t, std::set<const api::HostCall*>> wanted;  // By submission.
    std::map<const api::HostCall*, int> tries;
    for (const api::HostCall& call : calls) {
      if (!runs_kernel(call)) continue;
      for (const api::HostCall* const set : call.inputs) {
        const api::HostCall* const maker = maker_of(set->call.args()["memobj"]);
        if (maker == nullptr || ties_.calls[call.id].submissions.empty() || ++tries[maker] > kMostTries)
          continue;
        for (const std::size_t submission : ties_.calls[call.id].submissions)
          wanted[submission].insert(&call);
      }
    }
    for (std::size_t i = 0; i < resources_.size(); ++i) {
      if (resources_[i].type == Resource::Type::Buffer && !resources_[i].ranges.empty())
        lower_buffers_.emplace(resources_[i].ranges[0].va, i);
    }
    for (const auto& [submission, enqueues] : wanted) search(submission, enqueues);
    for (const api::HostCall& call : calls) note_uses(call);
  }

 private:
  void search(std::size_t submission, const std::set<const api::HostCall*>& enqueues) {
    const Trace& trace = session_.trace();
    const std::shared_ptr<const Contents> contents = trace.contents(submission);
    const CallMapping mapping{session_, submission, contents, Causes::LeftOut};
    Processor cp{trace};
    cp.begin_submission(submission, *contents);
    for (Walker walker{session_, submission, contents}; const Step* step = walker.next();
         walker.skip_padding()) {
      cp.visit(*step);
      if (!is_work(*step) || mapping.run_at(step->id.index).is_internal) continue;
      const MappedCall* const writer = mapping.writer_of(step->id.index);
      if (writer == nullptr || !enqueues.contains(writer->host)) continue;
      for (const Argument& argument : routed_arguments(*writer->host, *step, cp.state(), *contents)) {
        if (argument.kind == Argument::Kind::Buffer && argument.va && argument.size)
          add(argument, submission);
      }
    }
  }

  std::vector<Argument> routed_arguments(const api::HostCall& enqueue, const Step& step,
                                         const RegisterState& state, const Contents& contents) const {
    const Gpu gpu = session_.trace().device_of(step.id.submission).gpu;
    const StageRegisters& registers = shader_registers(gpu.generation)[Stage::Cs];
    StateReader read{state};
    const std::optional<std::uint32_t> low = read(registers.address_low);
    const std::optional<std::uint32_t> high = read(registers.address_high);
    if (!low || !high) return {};
    const radv::ShaderMemory memory{
        contents.memory.get(), step.ib->vmid, gpu.generation,
        PointerScope::of(session_.trace(), step.id.submission, code_address(*low, *high))};
    const ShaderLoads loads;
    const radv::ShaderInputs inputs;
    const radv::ShaderFacts facts{Stage::Cs, read(registers.user_sgprs), false, loads, inputs, memory};
    std::vector<Argument> arguments = arguments_of(enqueue);
    find_routes(arguments, radv::attribute_user_data(facts, step.packet, state), memory);
    return arguments;
  }

  void add(const Argument& buffer, std::size_t submission) {
    const api::HostCall* const maker = maker_of(buffer.memory);
    if (!found_.insert(maker).second) return;
    const std::size_t device = session_.trace().submissions()[submission].device;
    const std::string name{buffer.memory.text()};
    for (auto [lower, end] = lower_buffers_.equal_range(*buffer.va); lower != end; ++lower) {
      Resource& same = resources_[lower->second];
      if (same.device != device || !same.is_live_at(submission) || !same.names.empty() || name.empty())
        continue;
      if (maker->call.name() == "clCreateSubBuffer") continue;
      return same.names.push_back({same.first_submission, name});
    }
    added_[maker] = resources_.size();
    Resource& resource = resources_.emplace_back(Resource{.device = device,
                                                          .handle = buffer.memory.number(),
                                                          .ranges = {{*buffer.va, *buffer.size}},
                                                          .evidence = Evidence::Inferred,
                                                          .size = buffer.size,
                                                          .first_submission = submission});
    if (!name.empty()) resource.names.push_back({0, name});
    for (const std::string_view flag : maker->call.args()["flags"].flag_names())
      resource.usage.emplace_back(flag.substr(std::min(flag.size(), sizeof "CL_MEM")));
  }

  /// A buffer lives from the first submission that has a command with it. It lives on after its release for
  /// the commands that were enqueued by then.
  void note_uses(const api::HostCall& call) {
    const std::vector<std::size_t>& submissions = ties_.calls[call.id].submissions;
    const auto note = [&](std::string_view /*name*/, const api::Value& value) {
      const auto found = value.kind() == api::ValueKind::Handle ? added_.find(maker_of(value)) : added_.end();
      if (found == added_.end()) return;
      Resource& resource = resources_[found->second];
      if (!submissions.empty())
        resource.first_submission = std::min(resource.first_submission, submissions.front());
      // It may have been retained, and then a later use shows that.
      resource.freed_before.reset();
      if (call.call.name() == "clReleaseMemObject" && sent_ < ties_.submissions.size())
        resource.freed_before = sent_;
    };
    if (!submissions.empty()) sent_ = std::max(sent_, submissions.back() + 1);
    call.call.args().for_each_member(note);
    for (const api::HostCall* const set : call.inputs) set->call.args().for_each_member(note);
  }

  const Session& session_;
  const api::Ties& ties_;
  std::vector<Resource>& resources_;
  std::multimap<Address, std::size_t> lower_buffers_;
  std::set<const api::HostCall*> found_;
  std::map<const api::HostCall*, std::size_t> added_;  ///< By the call that made it, its index.
  std::size_t sent_ = 0;  ///< The submissions that have work of the calls so far.
};

}  // namespace

void add_buffers(const Session& session, std::vector<Resource>& resources) {
  if (!session.trace().calls->host_calls().empty()) BufferFinder{session, resources}.run();
}

}  // namespace pm4::opencl
