#include "analysis/shaders/survey.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <pm4/error.hpp>

#include "analysis/shaders/bindings.hpp"
#include "analysis/shaders/occupancy.hpp"
#include "analysis/shaders/reader.hpp"
#include "analysis/state/tracker.hpp"
#include "trace/capture_file/format.hpp"

namespace pm4 {
namespace {

/// The shaders of a submission may come to this much more than four times what its memory holds.
constexpr Dwords kMaxOverlappingCode{1 << 24};

class Surveyor {
 public:
  explicit Surveyor(const Trace& trace) : trace_(trace), tracker_(trace) {}

  /// One that is not wanted still sets state and takes numbers.
  void add(std::size_t submission, bool is_wanted) {
    const std::shared_ptr<const Contents> contents = trace_.contents(submission);
    const CallMapping mapping = is_wanted ? CallMapping{trace_, submission, contents} : CallMapping{};
    const BoundPipelines pipelines{mapping};
    local_shaders_.clear();
    local_code_.clear();
    code_budget_ = kMaxOverlappingCode.count + (contents->memory ? 4 * contents->memory->size().count : 0);
    tracker_.begin_submission(submission, *contents);
    for (Walker walker{trace_, submission, contents}; const Step* step = walker.next();) {
      tracker_.visit(*step);
      if (!is_work(*step)) continue;
      const std::uint64_t number = (step->packet.category() == Category::Dispatch ? dispatches_ : draws_)++;
      if (!is_wanted) continue;
      survey.uses.push_back({.origin = origin_of(*step, mapping),
                             .number = number,
                             .pipeline = find_pipeline(pipelines.of(*step), *step, mapping),
                             .first_shader = survey.used_shaders.size()});
      add_shaders(*step, *contents);
    }
  }

  ShaderSurvey survey;

 private:
  using Identity = std::tuple<Stage, Vmid, std::optional<Address>, Evidence, ShaderResources>;
  struct Code {
    SharedDwords dwords;
    std::uint64_t hash = 0;
  };

  void add_shaders(const Step& step, const Contents& contents) {
    ShaderSurvey::Use& use = survey.uses.back();
    const std::size_t use_index = survey.uses.size() - 1;
    read_shaders(trace_.device_of(step.id.submission).gpu, step.packet, tracker_.state(), running_);
    if (use.origin.is_dispatch)
      use.grid = read_grid(step.packet, tracker_.state(), running_.front().resources);
    use.shader_count = running_.size();
    if (use.pipeline) survey.pipelines[*use.pipeline].uses.push_back(use_index);
    for (Shader& shader : running_) {
      const std::size_t index = find_shader(shader, step, contents);
      survey.used_shaders.push_back(index);
      survey.shaders[index].uses.push_back(use_index);
      if (use.pipeline && links_.insert({index, *use.pipeline}).second) {
        survey.shaders[index].pipelines.push_back(*use.pipeline);
        survey.pipelines[*use.pipeline].shaders.push_back(index);
      }
    }
  }

  std::size_t find_shader(Shader& shader, const Step& step, const Contents& contents) {
    const Identity identity{shader.stage, step.ib->vmid, shader.va, shader.evidence, shader.resources};
    const auto [local, is_new_here] = local_shaders_.try_emplace(identity);
    if (!is_new_here) return local->second;

    const Code code = shader.va ? find_code(contents, step, *shader.va) : Code{};
    const std::size_t device = trace_.submissions()[step.id.submission].device;
    const auto [global, is_new] = shaders_.try_emplace({device, code.hash, identity}, survey.shaders.size());
    if (is_new) {
      shader.code = code.dwords;
      add_occupancy(shader, step.packet.target().queue);
      survey.shaders.push_back({shader});
    }
    return local->second = global->second;
  }

  Code find_code(const Contents& contents, const Step& step, Address va) {
    const auto [found, is_new] = local_code_.try_emplace({step.ib->vmid, va});
    if (!is_new) return found->second;
    const SharedDwords code = read_code(contents, step.ib->vmid, va);
    if (code.view.size() > code_budget_) {
      throw Error{"the shaders of submission " + std::to_string(step.id.submission) +
                  " overlap each other too much to be real; leave it out with --submissions"};
    }
    code_budget_ -= code.view.size();
    const std::span dwords = code.view.dwords;
    return found->second = {
               code, pm4cap::hash({reinterpret_cast<const char*>(dwords.data()), dwords.size_bytes()})};
  }

  std::optional<std::size_t> find_pipeline(const vulkan::Value& handle, const Step& step,
                                           const CallMapping& mapping) {
    const vulkan::Object* object = handle.object();
    if (object == nullptr) return std::nullopt;
    const auto [found, is_new] = pipelines_.try_emplace(object, survey.pipelines.size());
    if (is_new) {
      survey.pipelines.push_back({source_of(vulkan::pipeline_of(handle).value(), trace_, step.id.submission,
                                            mapping, *mapping.writer_of(step.id.index))});
    }
    return found->second;
  }

  const Trace& trace_;
  StateTracker tracker_;
  std::uint64_t draws_ = 0;
  std::uint64_t dispatches_ = 0;
  std::vector<Shader> running_;
  std::map<std::tuple<std::size_t, std::uint64_t, Identity>, std::size_t> shaders_;
  std::map<const vulkan::Object*, std::size_t> pipelines_;
  std::set<std::pair<std::size_t, std::size_t>> links_;

  // For one submission, within which memory does not change.
  std::map<Identity, std::size_t> local_shaders_;
  std::map<std::pair<Vmid, Address>, Code> local_code_;
  std::uint64_t code_budget_ = 0;
};

}  // namespace

const ShaderSurvey::Use* ShaderSurvey::find(PacketId id) const {
  const auto found = std::ranges::lower_bound(uses, id, {}, [](const Use& use) { return use.origin.id; });
  return found == uses.end() || found->origin.id != id ? nullptr : &*found;
}

ShaderSurvey survey_shaders(const Trace& trace, Range submissions) {
  Surveyor surveyor{trace};
  for (std::size_t index = 0; index < trace.submissions().size() && index <= submissions.last; ++index) {
    surveyor.add(index, submissions.contains(index));
  }
  return std::move(surveyor.survey);
}

}  // namespace pm4
