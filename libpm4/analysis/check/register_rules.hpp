#pragma once

#include "analysis/check/context.hpp"

namespace pm4::lint {

/// Checks the registers that a sound packet of Category::Register names.
void check_registers(Context& context, const Step& step);

}  // namespace pm4::lint
