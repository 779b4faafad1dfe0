#pragma once

// The colour, depth and stencil targets of a draw.

#include "cp/registers.hpp"
#include "cp/work/access.hpp"

namespace pm4 {

/// Appends those that the draw reads or writes, each followed by its metadata. A target at address 0 is
/// listed too. One that is masked off, or whose tests are off, is not.
void add_targets(Generation generation, const RegisterState& state, WorkAccesses& to);

}  // namespace pm4
