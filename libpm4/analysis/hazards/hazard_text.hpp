#pragma once

// Phrases that the findings of `check` and the pairs of `barriers` share.

#include <string_view>

#include "analysis/hazards/conflicts.hpp"
#include "support/output.hpp"

namespace pm4 {

/// "the compute shader", "the colour target".
std::string_view words_for(Agent agent);
/// `COMPUTE_SHADER|TRANSFER (SHADER_READ)`, or `NONE`.
void write_scope(Output& out, const SyncScope& scope);
/// Its name in quotes, its ordinal, or else the address.
void write_subject(Output& out, const Located& resource, Address va);
/// "a wait for earlier compute shaders, then an invalidation of the vector cache".
void write_steps(Output& out, const SyncSteps& steps, Queue queue);

}  // namespace pm4
