// What Vulkan's stages and accesses can make a driver do on AMD hardware. The tables are generous: they serve
// to rule out packets that cannot be for a barrier, and a name that they lack rules out nothing.

#include <algorithm>
#include <initializer_list>

#include "api/vulkan/sync_request.hpp"

namespace pm4::vulkan {
namespace {

constexpr WorkSet kVertex{WorkKind::VertexShaders};
constexpr WorkSet kCompute{WorkKind::ComputeShaders};
constexpr WorkSet kAnyWork = kDrawWork | kCompute | WorkSet{WorkKind::CpDma};

constexpr CacheSet kColour{Cache::Colour, Cache::ColourMetadata};
constexpr CacheSet kDepth{Cache::Depth, Cache::DepthMetadata};
constexpr CacheSet kL2{Cache::L2, Cache::L2Metadata};
constexpr CacheSet kReads = kL2 | CacheSet{Cache::Scalar, Cache::Vector, Cache::Gl1};
constexpr CacheSet kAnyData = kColour | kDepth | kReads;

/// Applies to every name that starts with `prefix`. The first that fits counts.
template <class Set>
struct Rule {
  std::string_view prefix;
  Set set;
};

constexpr Rule<WorkSet> kSourceStages[] = {
    {"TOP_OF_PIPE", {}},
    {"HOST", {}},
    {"COMPUTE_SHADER", kCompute},
    {"RAY_TRACING", kCompute},
    {"ACCELERATION_STRUCTURE", kCompute},
    {"DRAW_INDIRECT", kVertex},
    {"INDEX_INPUT", kVertex},
    {"VERTEX", kVertex},
    {"TESSELLATION", kVertex},
    {"GEOMETRY", kVertex},
    {"MESH", kVertex},
    {"PRE_RASTERIZATION", kVertex},
    {"TRANSFORM_FEEDBACK", kVertex},
    {"TASK", kVertex | kCompute},
    {"FRAGMENT", kDrawWork},
    {"EARLY_FRAGMENT", kDrawWork},
    {"LATE_FRAGMENT", kDrawWork},
    {"COLOR_ATTACHMENT", kDrawWork},
    {"ALL_GRAPHICS", kDrawWork},
};

constexpr Rule<CacheSet> kSourceAccesses[] = {
    {"HOST", {}},    {"COLOR_ATTACHMENT", kColour | kL2}, {"DEPTH_STENCIL", kDepth | kL2},
    {"SHADER", kL2}, {"TRANSFORM_FEEDBACK", kL2},         {"ACCELERATION_STRUCTURE", kL2},
};

constexpr Rule<CacheSet> kDestinationAccesses[] = {
    {"HOST", {}},         {"COLOR_ATTACHMENT", kColour}, {"DEPTH_STENCIL", kDepth},
    {"INDEX", kL2},       {"INDIRECT", kReads},          {"VERTEX", kReads},
    {"UNIFORM", kReads},  {"INPUT_ATTACHMENT", kReads},  {"SHADER", kReads},
    {"TRANSFER", kReads},
};

template <class Set, std::size_t N>
Set look_up(const Rule<Set> (&rules)[N], std::string_view name, Set otherwise) {
  const auto* rule =
      std::ranges::find_if(rules, [&](const Rule<Set>& one) { return name.starts_with(one.prefix); });
  return rule == std::end(rules) ? otherwise : rule->set;
}

/// Nothing runs in BOTTOM_OF_PIPE, so holding only that stage back needs no wait.
bool holds_nothing_back(const SyncDependency& dependency) {
  const std::vector<std::string_view>& stages = dependency.destination.stages;
  return dependency.kind != SyncDependency::Kind::Image && stages.size() == 1 &&
         stages[0] == "BOTTOM_OF_PIPE";
}

CacheSet caches_for(const SyncDependency& dependency) {
  CacheSet caches;
  for (const std::string_view access : dependency.destination.accesses) {
    caches |= look_up(kDestinationAccesses, access, kAnyData);
  }
  // Only a shader's write could have left the render caches' copy of the data behind.
  if (dependency.has_storage_usage == false) caches = caches - CacheSet{Cache::Colour, Cache::Depth};
  // Where a barrier says that shaders wrote an image which they cannot, RADV takes it to mean its own draws.
  const bool may_be_drawn =
      !dependency.has_storage_usage.value_or(dependency.kind != SyncDependency::Kind::Image);
  for (const std::string_view access : dependency.source.accesses) {
    // A read leaves nothing in a cache to make available.
    if (access.find("_READ") != std::string_view::npos) continue;
    caches |= look_up(kSourceAccesses, access, kAnyData);
    if (may_be_drawn && access.starts_with("SHADER")) caches |= kColour | kDepth;
  }
  return caches;
}

SyncReach reach_of(const SyncRequest& request, bool runs_work) {
  SyncReach reach;
  for (const SyncDependency& dependency : request.dependencies) {
    // Mesa derives the stages and accesses of a render pass's transition from its layouts.
    if (dependency.kind == SyncDependency::Kind::Attachment) return {kAnyWork, kAnyData};
    if (dependency.is_transition() && runs_work) return {kAnyWork, kAnyData};
    for (const std::string_view stage : dependency.source.stages)
      reach.work |= look_up(kSourceStages, stage, kAnyWork);
    reach.caches |= caches_for(dependency);
  }
  if (std::ranges::all_of(request.dependencies, holds_nothing_back)) reach.work = {};
  return reach;
}

using Stages = std::initializer_list<std::string_view>;

bool names_any(const SyncRequest& request, SyncScope SyncDependency::* side, Stages starts) {
  return std::ranges::any_of(request.dependencies, [&](const SyncDependency& dependency) {
    return std::ranges::any_of((dependency.*side).stages, [starts](std::string_view stage) {
      return std::ranges::any_of(starts,
                                 [stage](std::string_view start) { return stage.starts_with(start); });
    });
  });
}

/// Task shaders, and the copies that SDMA cannot do, run on a compute queue that follows the leader. See
/// radv_gang_barrier() in Mesa's radv_cmd_buffer.c.
void plan_gang(SyncPlan& plan, const SyncRequest& request, Engine engine) {
  const auto after = [&](Stages starts) { return names_any(request, &SyncDependency::source, starts); };
  const auto before = [&](Stages starts) { return names_any(request, &SyncDependency::destination, starts); };
  const Stages tasks{"TASK", "PRE_RASTERIZATION", "ALL_GRAPHICS", "ALL_COMMANDS"};
  const Stages transfers{"TRANSFER", "ALL_TRANSFER", "ALL_COMMANDS"};
  const bool follows_transfers = after(transfers) || after({"BOTTOM_OF_PIPE"});
  plan.gang_reach.caches = plan.reach.caches & kReads;
  if (follows_transfers || after(tasks) || after({"COMMAND_PREPROCESS"})) plan.gang_reach.work = kCompute;
  const bool is_transfer = engine == Engine::Sdma;
  plan.blocks_follower = before({"TOP_OF_PIPE"}) ||
                         (is_transfer ? before(transfers) : before(tasks) || before({"DRAW_INDIRECT"}));
  plan.blocks_leader = is_transfer && follows_transfers;
}

}  // namespace

// RADV writes no packet for most barriers. It adds what they need to a pending set, and writes one flush for
// all of that ahead of the next piece of work, or at the end of the command buffer.
SyncPlan plan_of(const SyncRequest& request, api::CallKind call, Engine engine, bool runs_work) {
  if (request.kind == SyncRequest::Kind::SetEvent || request.kind == SyncRequest::Kind::ResetEvent) return {};
  // A pass clears its attachments after the dependencies at its start, and resolves them before the others.
  SyncPlan plan{.reach = reach_of(request, runs_work),
                .is_deferred = true,
                .outlasts_work = call != api::CallKind::BeginRenderPass ||
                                 std::ranges::any_of(request.dependencies, &SyncDependency::is_transition)};
  plan_gang(plan, request, engine);
  return plan;
}

}  // namespace pm4::vulkan
