#include "analysis/shaders/work.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "analysis/shaders/occupancy.hpp"
#include "analysis/state/snapshot.hpp"
#include "api/opencl/calls.hpp"
#include "cp/processor.hpp"
#include "cp/work/access_reader.hpp"
#include "cp/work/locate.hpp"
#include "trace/calls/recording.hpp"

namespace pm4 {
namespace {

std::string stage_name(std::uint32_t bit) {
  // clang-format off
  constexpr std::array<std::string_view, 14> kNames{
      "vertex", "tessellation-control", "tessellation-evaluation", "geometry", "fragment", "compute", "task",
      "mesh", "ray-generation", "any-hit", "closest-hit", "miss", "intersection", "callable"};
  // clang-format on
  const auto index = static_cast<std::size_t>(std::countr_zero(bit));
  return std::string{index < kNames.size() ? kNames[index] : "unknown"};
}

std::string joined_names(std::span<const api::Value> handles) {
  std::string names;
  for (const api::Value& handle : handles) {
    if (!handle.text().empty()) names.append(names.empty() ? "" : " + ").append(handle.text());
  }
  return names;
}

/// Also names the modules that the shader runs.
radv::ShaderInputs inputs_of(BoundShader& bound, const PipelineSource& pipeline,
                             std::bitset<kStageCount> running, const vulkan::PushConstants& pushed) {
  std::uint32_t all = 0;
  for (const PipelineSource::Module& module : pipeline.modules) all |= module.stage_bit;
  radv::ShaderInputs::Declared declared;
  bool takes_constants = false;
  for (const PipelineSource::Module& module : pipeline.modules) {
    if ((module.stage_bit & radv::api_stages_in(bound.shader.stage, running, all)) == 0) continue;
    bound.sources.push_back(module.stage);
    takes_constants |= !module.spirv;
    if (!module.spirv) continue;
    for (const SpirvVariable& variable : module.spirv->variables) {
      if (variable.set && variable.binding) declared.emplace(*variable.set, *variable.binding);
      takes_constants |= variable.storage_class == "PushConstant";
    }
  }
  return {pipeline.layout, declared, takes_constants ? pushed : vulkan::PushConstants{}};
}

}  // namespace

WorkOrigin WorkOrigin::of(const Step& step, const CallMapping& mapping) {
  WorkOrigin origin{step.id, step.packet.name(), step.packet.category() == Category::Dispatch};
  if (!mapping) return origin;
  const PacketRun& run = mapping.run_at(step.id.index);
  if (const MappedCall* writer = mapping.call(run.call)) {
    origin.call = writer->id;
    origin.call_name = writer->call.name();
    origin.call_evidence = run.evidence;
    origin.is_internal = run.is_internal;
    if (origin.is_dispatch && !run.is_internal && writer->host != nullptr &&
        opencl::runs_kernel(*writer->host)) {
      origin.enqueue = writer->host;
      origin.enqueue_evidence = std::max(run.evidence, writer->host_evidence);
    }
  }
  return origin;
}

WorkInspector::WorkInspector(const Session& session, std::size_t submission, const Contents& contents,
                             const CallMapping& mapping)
    : trace_(session.trace()),
      resources_(session.resources()),
      contents_(contents),
      mapping_(mapping),
      bound_(mapping),
      indirect_sizes_(session, submission, contents),
      code_(contents, trace_.device_of(submission).gpu.generation) {}

const WorkInspector::PipelineKey& WorkInspector::pipeline_key_at(const Step& step) {
  key_.clear();
  for (const api::Value& handle : bound_.shaders_at(step)) key_.push_back(handle.object());
  if (std::ranges::count(key_, nullptr) != 0) key_.clear();
  return key_;
}

const PipelineSource* WorkInspector::pipeline_at(const Step& step) {
  const PipelineKey& key = pipeline_key_at(step);
  if (const auto found = pipelines_.find(key); found != pipelines_.end()) return &found->second;
  const std::span<const api::Value> handles = bound_.shaders_at(step);
  const std::optional<vulkan::Pipeline> pipeline = vulkan::pipeline_of(handles);
  if (!pipeline) return nullptr;
  PipelineSource& source = pipelines_[key] = {.handle = pipeline->handle.number(),
                                              .name = joined_names(handles),
                                              .created_ns = pipeline->object->created_ns,
                                              .duration_ns = pipeline->object->duration_ns,
                                              .made_together = pipeline->object->made_together,
                                              .layout = pipeline->layout};
  const api::Submit::Primary* primary =
      mapping_.command_buffers()[mapping_.writer_of(step.id.index)->command_buffer].primary;
  const api::QueueCall* submit = trace_.calls->find_queue_call(step.id.submission, primary->queue_call);
  if (submit != nullptr && submit->time_ns >= source.created_ns)
    source.lead_ns = submit->time_ns - source.created_ns;

  for (const vulkan::ShaderStage& stage : pipeline->stages) {
    const auto bit = static_cast<std::uint32_t>(stage.stage.number());
    source.modules.push_back({stage_name(bit), bit, std::string{stage.entry_point}});
    if (stage.module != nullptr) source.modules.back().duration_ns = stage.module->duration_ns;
    if (!stage.code.empty()) source.modules.back().spirv = read_spirv(stage.spirv(), stage.entry_point, bit);
  }
  std::ranges::sort(source.modules, {}, &PipelineSource::Module::stage_bit);
  return &source;
}

void WorkInspector::add_user_data(BoundShader& bound, const Step& step, const RegisterState& state,
                                  const radv::ShaderInputs& inputs) {
  if (step.packet.language() != Language::Pm4) return;
  const Shader& shader = bound.shader;
  const CodeCache::Code& code = code_.at(step, shader.va);
  bound.shader.code = code.dwords;
  bound.loads = code_.loads_of(code);
  const radv::ShaderMemory memory{contents_.memory.get(), step.ib->vmid, shader.gpu.generation,
                                  PointerScope::of(trace_, step.id.submission, shader.va)};
  const radv::ShaderFacts facts{shader.stage, shader.resources.user_sgprs, code.may_jump, bound.loads, inputs,
                                memory};
  bound.user_data = radv::attribute_user_data(facts, step.packet, state);
  for (const UserData& data : bound.user_data) {
    if (data.role != UserData::Role::Code) continue;
    Shader& part = bound.parts.emplace_back(shader);
    part.va = data.target;
    part.evidence = Evidence::Inferred;
    part.code = code_.at(step, data.target).dwords;
    bound.loads.add(part.code.view.dwords, shader.gpu.generation);
  }
  // What the parts load tells more.
  if (!bound.parts.empty()) bound.user_data = radv::attribute_user_data(facts, step.packet, state);
  for (UserData& data : bound.user_data) {
    if (data.target) data.place = resources_.find(*data.target, step.id.submission, Resource::Type::Buffer);
    for (const Descriptor& descriptor : data.descriptors)
      data.descriptor_places.push_back(
          locate(resources_, descriptor, shader.gpu.generation, step.id.submission));
  }
}

Work WorkInspector::inspect(const Step& step, const RegisterState& state) {
  Work work{WorkOrigin::of(step, mapping_)};
  const PipelineSource* pipeline = pipeline_at(step);
  if (pipeline != nullptr) work.pipeline = *pipeline;
  std::vector<Shader> shaders;
  read_shaders(trace_.device_of(step.id.submission).gpu, step.packet, state, shaders);
  work.indirect = indirect_sizes_.copy_at(step);
  if (work.origin.is_dispatch) {
    work.grid = read_grid(step.packet, state, shaders.front().resources,
                          work.indirect ? work.indirect->grid() : std::nullopt);
  }
  std::bitset<kStageCount> running;
  for (const Shader& shader : shaders) running.set(static_cast<std::size_t>(shader.stage));
  for (const Shader& shader : shaders) {
    BoundShader& bound = work.shaders.emplace_back(BoundShader{shader});
    add_occupancy(bound.shader, step.packet.target().queue);
    add_user_data(bound, step, state,
                  pipeline != nullptr ? inputs_of(bound, *pipeline, running, bound_.push_constants())
                                      : radv::ShaderInputs{});
  }
  if (work.origin.enqueue != nullptr) {
    const Shader& kernel = work.shaders.front().shader;
    work.arguments = opencl::arguments_of(*work.origin.enqueue);
    opencl::find_routes(work.arguments, work.shaders.front().user_data,
                        {contents_.memory.get(), step.ib->vmid, kernel.gpu.generation,
                         PointerScope::of(trace_, step.id.submission, kernel.va)});
  }
  return work;
}

void WorkInspector::find_accesses(Work& work, const Step& step, const RegisterState& state,
                                  std::optional<Address> index_base) const {
  AccessReader reader;
  reader.begin(trace_.device_of(step.id.submission).gpu, contents_.memory.get());
  work.accesses = reader.read(step.packet, state, step.ib->vmid, index_base);
  for (const WorkAccess& access : work.accesses.accesses)
    work.access_places.push_back(locate(resources_, access, step.id.submission));
}

std::optional<KernelRun> WorkInspector::kernel_at(const Step& step, const RegisterState& state,
                                                  KernelBudget& budget) const {
  if (step.packet.category() != Category::Dispatch || step.packet.language() != Language::Pm4 ||
      !contents_.memory)
    return std::nullopt;
  std::optional<KernelRun> run = analyse_kernel(trace_.device_of(step.id.submission).gpu, step.packet, state,
                                                *contents_.memory, step.ib->vmid, budget);
  if (!run) return run;
  for (KernelAccess& access : run->accesses) {
    if (!access.base) continue;
    const auto type =
        access.space == KernelAccess::Space::Image ? Resource::Type::Image : Resource::Type::Buffer;
    if (const Located place = resources_.find(*access.base, step.id.submission, type); !place.is_aliased)
      access.resource = place.label;
  }
  return run;
}

std::optional<Work> work_at(const Session& session, PacketId at) {
  if (at.submission >= session.trace().submissions().size()) return std::nullopt;
  const std::shared_ptr<const Contents> contents = session.trace().contents(at.submission);
  std::optional<PacketId> chosen;
  std::optional<Address> indices;
  Processor cp{session.trace(), {.registers = Follow::Registers::None}};
  cp.begin_submission(at.submission, *contents);
  for (Walker walker{session, at.submission, contents}; const Step* step = walker.next();) {
    cp.visit(*step);
    if (!is_work(*step)) continue;
    chosen = step->id;
    indices = cp.base(Base::Indices, step->packet).va;
    if (chosen >= at) break;
  }
  if (!chosen) return std::nullopt;
  const CallMapping mapping{session, at.submission, contents, Causes::LeftOut};
  PacketFinder finder{session};
  const Step& step = finder.find(*chosen);
  const RegisterState state = StateIndex{session, chosen}.state_at(*chosen);
  WorkInspector inspector{session, at.submission, *contents, mapping};
  Work work = inspector.inspect(step, state);
  inspector.find_accesses(work, step, state, indices);
  KernelBudget budget;
  work.kernel = inspector.kernel_at(step, state, budget);
  return work;
}

}  // namespace pm4
