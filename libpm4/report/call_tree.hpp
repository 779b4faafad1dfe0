#pragma once

// The two forms of `pm4 commands`: frames, queue calls, submissions and their calls, each with its cost.

#include "analysis/commands/coverage.hpp"
#include "report/call_arguments.hpp"
#include "support/range.hpp"
#include "trace/calls/recording.hpp"
#include "trace/session.hpp"

namespace pm4 {

/// Untied leaves out what an OpenCL call caused, except from the total.
enum class Shown : std::uint8_t { All, Untied };

void write_call_tree(Output& out, const Session& session, Range submissions, api::Detail detail,
                     Shown shown = Shown::All);
void write_call_tree_json(Output& out, const Session& session, Range submissions);
/// The same without the devices, for one who has written those and the OpenCL calls.
void write_submissions_json(Output& out, const Session& session, Range submissions);

/// The columns of packets and dwords, and the indent.
Output& begin_cost_line(Output& out, std::size_t depth, Cost cost = {});
/// With its arguments and its queue.
void write_queue_call(Output& out, const api::QueueCall& call, api::Detail detail);

}  // namespace pm4
