#pragma once

#include "analysis/check/context.hpp"

namespace pm4::lint {

/// Reports a packet that is damaged, or that its target lacks. `follows_damage` says that the one before
/// it was damaged.
void check_framing(Context& context, const Step& step, bool follows_damage);

/// Takes dwords that start no type-3 packet, and where the sound packet before them is. If that one took the
/// start of the next packet for data, reports its count and returns true.
bool check_swallowed_header(Context& context, const Step& stray, Dwords previous_offset);

}  // namespace pm4::lint
