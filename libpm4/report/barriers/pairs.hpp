#pragma once

// The pairs of conflicting accesses, each with the packets that order it: `pm4 barriers --pairs`.

#include <string_view>

#include "cp/order/queue_order.hpp"
#include "support/json.hpp"
#include "support/range.hpp"
#include "trace/session.hpp"

namespace pm4 {

void write_pairs(Output& out, const Session& session, Range submissions);
void write_pairs_json(Output& out, const Session& session, Range submissions);
/// One member, whose value is an object.
void write_steps_member(JsonWriter& json, std::string_view key, const SyncSteps& steps);

}  // namespace pm4
