#pragma once

#include <pm4/packet.hpp>

#include "support/output.hpp"

namespace pm4 {

/// The `.pm4s` line that starts a text.
void write_assembly_version(Output& out);
/// The `.gpu` and `.queue` lines.
void write_assembly_target(Output& out, Gpu gpu, Queue queue, std::size_t queue_index = 0);
/// A `.data` statement of known dwords.
void write_assembly_data(Output& out, Address va, DwordView dwords);
/// Statements that assemble to the dwords. One that is not known is written as `?`, which does not assemble.
void write_statements(Output& out, DwordView dwords, Target target);

}  // namespace pm4
