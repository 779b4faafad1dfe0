#pragma once

#include <optional>

#include "capture/virtual/scheduler.hpp"

namespace pm4::virtual_gpu {

/// Where a job that has started stands, if it is stuck or has faulted.
std::optional<DeviceLoss> find_loss(const ScheduledJob& job);
/// Whether a write to memory could still free it. If not, the hardware raises an interrupt, and no timeout is
/// awaited.
bool may_go_on(const DeviceLoss& loss);
/// Tells the tap, if it is there.
void report_loss(const DeviceLoss& loss);

}  // namespace pm4::virtual_gpu
