#pragma once

// Verdicts as text and as JSON.

#include <string>
#include <vector>

#include "analysis/sync/verdicts.hpp"
#include "support/json.hpp"

namespace pm4 {

/// "needed", "too broad", "redundant" or "unknown".
std::string_view words_for(Verdict verdict);
/// `COMPUTE_SHADER (SHADER_WRITE) -> TRANSFER (TRANSFER_READ)`.
void write_masks(Output& out, const SyncScope& source, const SyncScope& destination);
/// "the wait for earlier pixel shaders and the actions on the colour cache".
void write_savings(Output& out, const JudgedBarrier& barrier);
/// The verdict with its reasons, a phrase each, for the run of the barrier that is `call`.
std::vector<std::string> describe_verdict(const JudgedBarrier& barrier, api::CallId call);
/// The suggestion and what it saves, likewise. Empty without one.
std::vector<std::string> describe_suggestion(const JudgedBarrier& barrier);
/// The members "verdict", "suggestion" and those that go with them.
void write_verdict_members(JsonWriter& json, const JudgedBarrier& barrier);

}  // namespace pm4
