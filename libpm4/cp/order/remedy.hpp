#pragma once

#include <string>

#include "cp/order/queue_order.hpp"

namespace pm4 {

/// The packets that take some steps, as one line of .pm4s text. FENCE and SCRATCH stand for addresses of the
/// user's. Empty if they cannot be built for the target.
std::string packets_for(const SyncSteps& steps, Target target);

}  // namespace pm4
