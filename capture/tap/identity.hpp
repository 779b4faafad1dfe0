#pragma once

#include "formats/pm4cap/records.hpp"

namespace pm4::tap {

bool is_amdgpu(int descriptor);
/// Whether it is Mesa's shim, which a user has preloaded in place of the virtual device.
bool is_bare_shim(int descriptor);

/// Asks libdrm_amdgpu what the device is. It loads a library and makes ioctls, so hold no lock.
pm4cap::DeviceRecord identify(int descriptor);

}  // namespace pm4::tap
