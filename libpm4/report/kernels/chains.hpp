#pragma once

// `pm4 commands` for a program that uses OpenCL: the compile chain of each kernel, and then the submit chain.

#include "report/call_arguments.hpp"
#include "support/range.hpp"
#include "trace/session.hpp"

namespace pm4 {

void write_chains(Output& out, const Session& session, Range submissions, api::Detail detail);
/// The OpenCL calls and the records of the chains, and then what write_call_tree_json() writes.
void write_chains_json(Output& out, const Session& session, Range submissions);

}  // namespace pm4
