#include "analysis/sync/verdicts.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <tuple>
#include <unordered_map>

#include "analysis/sync/queue_feed.hpp"

namespace pm4 {
namespace {

/// So many on either side of those that are asked for are read too.
constexpr std::uint64_t kNearSubmissions = 64;
constexpr std::size_t kMostOwnSyncKinds = 1 << 12;
constexpr std::size_t kMostMergedJudged = 16;

void mix(std::uint64_t& hash, std::uint64_t value) {
  hash = (std::rotl(hash, 29) ^ value) * 0x9e3779b97f4a7c15;
}
void mix(std::uint64_t& hash, std::string_view text) { mix(hash, std::hash<std::string_view>{}(text)); }

std::uint64_t hash_of(const SyncRequest& request) {
  std::uint64_t hash = static_cast<std::uint64_t>(request.kind) + 1;
  for (const SyncDependency& dependency : request.dependencies) {
    mix(hash, static_cast<std::uint64_t>(dependency.kind) * 2 + (dependency.is_transition() ? 1 : 0));
    for (const SyncScope* scope : {&dependency.source, &dependency.destination}) {
      for (const std::string_view name : scope->stages) mix(hash, name);
      for (const std::string_view name : scope->accesses) mix(hash, name);
      mix(hash, scope == &dependency.source ? dependency.old_layout : dependency.new_layout);
    }
  }
  return hash;
}

std::uint64_t hash_of(const Outcome& outcome) {
  std::uint64_t hash =
      static_cast<std::uint64_t>(outcome.stall) * 16 + static_cast<std::uint64_t>(outcome.outside_wait);
  for (const WorkSet work : {outcome.waits.all(), outcome.waits.from(Stall::Pfp), outcome.older_waits.all(),
                             outcome.signals_after.value_or(WorkSet{WorkKind::CpDma})})
    mix(hash, std::bit_cast<std::uint16_t>(work));
  for (const CacheSet caches : {outcome.writes_back, outcome.invalidates, outcome.partial, outcome.unawaited})
    mix(hash, std::bit_cast<std::uint16_t>(caches));
  return hash;
}

void add_names(std::vector<std::string_view>& names, const std::vector<std::string_view>& more) {
  for (const std::string_view name : more) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
}

std::optional<Suggestion::Masks> narrowest(const SyncDependency& dependency,
                                           const BarrierNeeds::Dependency& need, bool is_second_form) {
  Suggestion::Masks masks{dependency.source, dependency.destination};
  const vulkan::StageMask stages = need.source.stages | need.destination.stages;
  if (need.keeps_masks || (stages & vulkan::mask_of(vulkan::PipelineStage::Other)) != 0) return masks;
  if (stages == 0 && !dependency.is_transition()) return std::nullopt;
  const auto names = [is_second_form](const BarrierNeeds::Side& side, const vulkan::Scope& scope) {
    return vulkan::names_of(side.stages, side.accessed, scope, is_second_form);
  };
  masks.source = names(need.source, vulkan::Scope::source(dependency.source));
  // An image's new layout is for some use, even if the trace ends before it.
  if (need.destination.stages != 0)
    masks.destination = names(need.destination, vulkan::Scope::destination(dependency.destination));
  return masks;
}

Suggestion suggestion_for(const JudgedBarrier& barrier) {
  const bool is_second_form = barrier.name.find('2') != std::string_view::npos;
  Suggestion suggestion;
  for (std::size_t i = 0; i < barrier.request.dependencies.size(); ++i) {
    const auto& masks = suggestion.dependencies.emplace_back(
        narrowest(barrier.request.dependencies[i], barrier.needs.dependencies[i], is_second_form));
    if (!masks) continue;
    for (const auto side : {&Suggestion::Masks::source, &Suggestion::Masks::destination}) {
      add_names((suggestion.all.*side).stages, ((*masks).*side).stages);
      add_names((suggestion.all.*side).accesses, ((*masks).*side).accesses);
    }
  }
  if (is_second_form) return suggestion;
  // The first form has one pair of stage masks, and neither may be empty.
  if (suggestion.all.source.stages.empty()) suggestion.all.source.stages = {"TOP_OF_PIPE"};
  for (std::optional<Suggestion::Masks>& masks : suggestion.dependencies) {
    if (!masks) continue;
    masks->source.stages = suggestion.all.source.stages;
    masks->destination.stages = suggestion.all.destination.stages;
  }
  return suggestion;
}

/// All that the driver could do for the barrier, once its suggestion is taken.
SyncReach reach_with_suggestion(const JudgedBarrier& barrier) {
  SyncRequest request{barrier.request.kind};
  for (std::size_t i = 0; i < barrier.request.dependencies.size(); ++i) {
    if (barrier.suggestion && !barrier.suggestion->dependencies[i]) continue;
    SyncDependency& dependency = request.dependencies.emplace_back(barrier.request.dependencies[i]);
    if (!barrier.suggestion) continue;
    dependency.source = barrier.suggestion->dependencies[i]->source;
    dependency.destination = barrier.suggestion->dependencies[i]->destination;
  }
  return vulkan::plan_of(request, barrier.kind, barrier.engine, barrier.has_work).reach;
}

SyncReach savings_of(const JudgedBarrier& barrier) {
  SyncReach stays = reach_with_suggestion(barrier);
  for (const JudgedBarrier* other : barrier.merged_with) {
    if (other->verdict != Verdict::Redundant) stays.add(reach_with_suggestion(*other));
  }
  const CacheSet acted_on = barrier.outcome.writes_back | barrier.outcome.invalidates;
  // A flush of a render cache waits for the whole pipeline, and one packet may act on both.
  if (const CacheSet render{Cache::Colour, Cache::Depth}; !(stays.caches & acted_on & render).empty()) {
    stays.add({whole_pipeline(Queue::Gfx), render | CacheSet{Cache::ColourMetadata, Cache::DepthMetadata}});
  }
  stays.work.add(WorkKind::CpDma, barrier.engine == Engine::Sdma);
  return {barrier.outcome.waits.all() - stays.work, acted_on - stays.caches};
}

void judge(std::deque<JudgedBarrier>& barriers) {
  for (JudgedBarrier& barrier : barriers) {
    const BarrierNeeds& needs = barrier.needs;
    const bool is_plain = barrier.request.kind == SyncRequest::Kind::Barrier;
    barrier.verdict = !needs.pairs.empty() || needs.is_for_host || barrier.has_transition ? Verdict::Needed
                      : is_plain && needs.doubt == BarrierNeeds::Doubt::None              ? Verdict::Redundant
                                                                                          : Verdict::Unknown;
    if (is_plain && needs.doubt != BarrierNeeds::Doubt::NotModelled &&
        (barrier.verdict == Verdict::Needed || needs.doubt == BarrierNeeds::Doubt::Unbounded))
      barrier.suggestion = suggestion_for(barrier);
  }
  for (JudgedBarrier& barrier : barriers) {
    if (barrier.suggestion) barrier.suggestion->saves = savings_of(barrier);
  }
  for (JudgedBarrier& barrier : barriers) {
    if (barrier.suggestion && barrier.suggestion->saves.work.empty() &&
        barrier.suggestion->saves.caches.empty())
      barrier.suggestion.reset();
    if (barrier.suggestion) barrier.verdict = Verdict::TooBroad;
  }
}

class Surveyor {
 public:
  Surveyor(const Session& session, Range wanted)
      : session_(session), wanted_(wanted), feed_(session, wanted.first > kNearSubmissions) {}

  void visit(std::size_t submission, const SubmissionSync& sync) {
    if (wanted_.contains(submission)) count_own_sync(sync);
    if (!sync.mapping || submission + kNearSubmissions < wanted_.first) return;
    // The barriers of a command buffer are told apart by their place in it, and from those of another by all
    // of them.
    std::vector<std::uint64_t> hashes(sync.mapping.command_buffers().size());
    std::vector<std::uint64_t> places;
    for (const Barrier& barrier : sync.barriers) {
      const MappedCall& call = *sync.mapping.call(barrier.call);
      mix(hashes[call.command_buffer], hash_of(barrier.request));
      mix(hashes[call.command_buffer], sync.mapping.label_of(call).value_or(""));
      places.push_back(hashes[call.command_buffer]);
    }
    judged_.clear();
    added_.clear();
    for (std::size_t i = 0; i < sync.barriers.size(); ++i) {
      const std::uint32_t buffer = sync.mapping.call(sync.barriers[i].call)->command_buffer;
      mix(places[i], hashes[buffer]);
      mix(places[i], sync.mapping.command_buffers()[buffer].recorded->handle);
      judged_.push_back(&find_or_add(places[i], submission, sync, i));
    }
    describe_added(submission, sync);
    feed_.visit(submission, sync, judged_);
  }

  BarrierSurvey finish(bool is_cut) && {
    feed_.finish(is_cut);
    judge(survey_.barriers);
    return std::move(survey_);
  }

 private:
  JudgedBarrier& find_or_add(std::uint64_t key, std::size_t submission, const SubmissionSync& sync,
                             std::size_t index) {
    const Barrier& barrier = sync.barriers[index];
    const MappedCall& call = *sync.mapping.call(barrier.call);
    JudgedBarrier*& judged = by_place_[key];
    if (judged == nullptr) {
      judged = &survey_.barriers.emplace_back(JudgedBarrier{
          .has_transition = std::ranges::any_of(barrier.request.dependencies, &SyncDependency::is_transition),
          .call = call.id,
          .submission = submission,
          .name = call.call.name(),
          .kind = call.call.kind(),
          .label = std::optional<std::string>{sync.mapping.label_of(call)},
          .request = {barrier.request.kind, barrier.request.dependencies},
          .outcome = barrier.outcome,
          .engine = session_.trace().submissions()[submission].engine,
          .has_work = barrier.has_work,
          .internal_work = call.internal_draws + call.internal_dispatches});
      for (SyncDependency& dependency : judged->request.dependencies)
        dependency.object = dependency.barrier = {};
      judged->needs.dependencies.resize(barrier.request.dependencies.size());
      added_.push_back(index);
    }
    if (wanted_.contains(submission)) {
      if (judged->runs++ == 0) judged->first_run = call.id;
      survey_.by_call.emplace_back(call.id, judged);
    }
    return *judged;
  }

  void describe_added(std::size_t submission, const SubmissionSync& sync) {
    if (added_.empty()) return;
    const std::vector<DriverWork> work = work_of_barriers(session_, submission, sync);
    for (const std::size_t index : added_) {
      const Barrier& barrier = sync.barriers[index];
      judged_[index]->driver_work = driver_work_of(work, sync.mapping, *sync.mapping.call(barrier.call));
      for (const api::CallId other : sync.merged_with(barrier, kMostMergedJudged))
        judged_[index]->merged_with.push_back(
            judged_[static_cast<std::size_t>(sync.find_barrier(other) - sync.barriers.data())]);
    }
  }

  void count_own_sync(const SubmissionSync& sync) {
    for (const SyncGroup& group : sync.groups) {
      const std::vector<SyncIndex> members = sync.mapping ? sync.unasked(group) : std::vector<SyncIndex>{};
      if (sync.mapping && members.empty()) continue;
      const SyncPacket& first = sync.packets[sync.mapping ? members[0] : group.first];
      const PacketRun& run = sync.mapping.run_at(first.place.id.index);
      const OwnSync own{first.place, run.call == kNoCall ? "" : sync.mapping.call(run.call)->call.name(),
                        run.owner, first.packet.target().queue,
                        sync.mapping ? sync.outcome_of(members) : group.outcome};
      const std::tuple key{hash_of(own.outcome), own.call, own.owner, own.queue};
      if (own_sync_.size() == kMostOwnSyncKinds && !own_sync_.contains(key)) continue;
      const std::size_t index = own_sync_.try_emplace(key, survey_.own_sync.size()).first->second;
      if (index == survey_.own_sync.size()) survey_.own_sync.push_back(own);
      ++survey_.own_sync[index].runs;
    }
  }

  const Session& session_;
  Range wanted_;
  BarrierSurvey survey_;
  QueueFeed feed_;
  std::unordered_map<std::uint64_t, JudgedBarrier*> by_place_;
  std::map<std::tuple<std::uint64_t, std::string_view, Owner, Queue>, std::size_t> own_sync_;
  // Of the current submission.
  std::vector<JudgedBarrier*> judged_;
  std::vector<std::size_t> added_;
};

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"needed", "too_broad", "redundant", "unknown"};
  return kNames[static_cast<std::size_t>(verdict)];
}

const JudgedBarrier* BarrierSurvey::find(api::CallId call) const {
  const auto found = std::ranges::lower_bound(by_call, call, {}, [](const auto& one) { return one.first; });
  return found != by_call.end() && found->first == call ? found->second : nullptr;
}

BarrierSurvey survey_barriers(const Session& session, Range submissions) {
  const std::uint64_t count = session.trace().submissions().size();
  const std::uint64_t last =
      std::min(submissions.last, count) + (session.trace().calls ? kNearSubmissions : 0);
  Surveyor surveyor{session, submissions};
  analyse_sync(session, {.last = last},
               [&surveyor](std::size_t index, const SubmissionSync& sync, bool /*is_first*/) {
                 surveyor.visit(index, sync);
               });
  return std::move(surveyor).finish(last + 1 < count);
}

std::vector<DriverWork> work_of_barriers(const Session& session, std::size_t submission,
                                         const SubmissionSync& sync) {
  if (std::ranges::none_of(sync.barriers, &Barrier::has_work)) return {};
  return find_driver_work(session, submission, sync.contents, sync.mapping);
}

std::uint64_t weight_of(const Outcome& outcome, std::uint32_t internal_work) {
  constexpr std::uint64_t kDrain = 64;
  constexpr std::uint64_t kWork = 32;
  constexpr std::uint64_t kWait = 16;
  constexpr std::uint64_t kWriteBack = 4;
  const auto size = [](auto set) { return static_cast<std::uint64_t>(set.size()); };
  return (outcome.drains                ? kDrain
          : outcome.waits.all().empty() ? 0
                                        : kWait) +
         internal_work * kWork + size(outcome.writes_back) * kWriteBack + size(outcome.invalidates);
}

}  // namespace pm4
