#pragma once

#include "codec/output.hpp"
#include "trace/range.hpp"
#include "trace/trace.hpp"

namespace pm4::cli {

/// Writes submissions as .pm4s text: each IB whole, in the order in which a walk first reaches it.
void write_assembly(Output& out, const Trace& trace, Range submissions);

}  // namespace pm4::cli
