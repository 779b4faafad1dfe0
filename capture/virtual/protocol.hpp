#pragma once

// What the launcher, the tap and the virtual device agree on.

#include "trace/device_loss.hpp"

namespace pm4::virtual_gpu {

/// Holds "DESCRIPTOR:PATH" of Mesa's shim. The descriptor is for a sandbox that hides the path.
inline constexpr const char* kShimVariable = "PM4_VIRTUAL_SHIM";
/// Milliseconds, as amdgpu.lockup_timeout.
inline constexpr const char* kTimeoutVariable = "PM4_LOCKUP_TIMEOUT";
/// What DRM_IOCTL_VERSION gives as the driver's description.
inline constexpr const char* kDescription = "pm4 virtual";

}  // namespace pm4::virtual_gpu

/// The tap defines this. The device calls it when it gives up on a job, before the program can learn of that.
extern "C" [[gnu::visibility("default")]] void pm4_device_lost(const pm4::DeviceLoss& loss) noexcept;
