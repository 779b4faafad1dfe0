#pragma once

// The summary with which `pm4 barriers` opens.

#include "analysis/sync/verdicts.hpp"
#include "support/json.hpp"

namespace pm4 {

/// With `is_whole`, it leaves out no row.
void write_barrier_summary(Output& out, const BarrierSurvey& survey, bool is_whole);
void write_barrier_summary_json(JsonWriter& json, const BarrierSurvey& survey);

}  // namespace pm4
