#pragma once

// The colour, depth and stencil targets of a draw.

#include "cp/work/access.hpp"
#include "cp/work/register_reads.hpp"

namespace pm4 {

/// Appends those that the draw reads or writes, each followed by its metadata. A target at address 0 is
/// listed too. One that is masked off, or whose tests are off, is not.
void add_targets(Generation generation, RegisterReads& read, WorkAccesses& to);
void add_targets(Generation generation, const RegisterState& state, WorkAccesses& to);

/// False if nothing needs its waves. Drivers may then leave an earlier shader's address in its registers.
bool may_run_pixel_shader(Generation generation, RegisterReads& read);

}  // namespace pm4
