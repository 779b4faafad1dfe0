#pragma once

// Whether each barrier is needed, and what the barriers of a trace cost. docs/barriers.md gives the rules.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/sync/barrier_needs.hpp"
#include "analysis/sync/sync.hpp"
#include "api/vulkan/driver_work.hpp"

namespace pm4 {

enum class Verdict : std::uint8_t { Needed, TooBroad, Redundant, Unknown };
/// "needed", "too_broad", "redundant" or "unknown".
std::string_view name_of(Verdict verdict);

struct Suggestion {
  struct Masks {
    SyncScope source;
    SyncScope destination;
  };

  /// For each dependency of the barrier, the narrowest that would do. Empty for one that can go.
  std::vector<std::optional<Masks>> dependencies;
  Masks all;  ///< Those together.
  SyncReach saves;
};

/// A barrier, over all the times that it runs: in a command buffer that is submitted again, or is recorded
/// again with the same barriers.
struct JudgedBarrier {
  Verdict verdict = Verdict::Unknown;
  std::optional<Suggestion> suggestion;  ///< Set if it is too broad.
  BarrierNeeds needs;
  bool has_transition = false;

  // Of its first run.
  api::CallId call = 0;
  std::size_t submission = 0;
  std::string_view name;
  api::CallKind kind = api::CallKind::Barrier;
  std::optional<std::string> label;
  SyncRequest request;  ///< Without its values, which do not last.
  Outcome outcome;
  Engine engine = Engine::Gfx;
  bool has_work = false;
  std::uint32_t internal_work = 0;  ///< Draws and dispatches.
  std::vector<DriverWork> driver_work;
  std::vector<const JudgedBarrier*> merged_with;

  /// In the submissions that were asked for: how often, and the first call.
  std::uint64_t runs = 0;
  api::CallId first_run = 0;
};

/// Groups of sync packets that serve no barrier, and do the same for the same kind of writer.
struct OwnSync {
  PacketPlace first;
  std::string_view call;  ///< The name of the one that wrote them, or empty.
  Owner owner = Owner::Unknown;
  Queue queue = Queue::Gfx;
  Outcome outcome;
  std::uint64_t runs = 0;
};

struct BarrierSurvey {
  std::deque<JudgedBarrier> barriers;
  std::vector<OwnSync> own_sync;
  std::vector<std::pair<api::CallId, const JudgedBarrier*>> by_call;  ///< Sorted.

  BarrierSurvey() = default;
  BarrierSurvey(BarrierSurvey&&) noexcept = default;
  BarrierSurvey& operator=(BarrierSurvey&&) = default;
  ~BarrierSurvey() = default;

  /// Null for a call that is no barrier of the submissions that were asked for.
  const JudgedBarrier* find(api::CallId call) const;
};

/// It also reads some submissions on either side, since they bear on the verdicts. Throws Error
/// as a walk does.
BarrierSurvey survey_barriers(const Session& session, Range submissions);

/// What find_driver_work() gives, or nothing, at no cost, if no barrier has work.
std::vector<DriverWork> work_of_barriers(const Session& session, std::size_t submission,
                                         const SubmissionSync& sync);

/// Grows with what some packets make the GPU do. It is a rank, and no time.
std::uint64_t weight_of(const Outcome& outcome, std::uint32_t internal_work = 0);

}  // namespace pm4
