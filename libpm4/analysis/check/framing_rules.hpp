#pragma once

#include "analysis/check/context.hpp"

namespace pm4::lint {

/// Reports a packet that is damaged, or that its target lacks. `follows_damage` says that the one before
/// it was damaged.
void check_framing(Context& context, const Step& step, bool follows_damage);

}  // namespace pm4::lint
