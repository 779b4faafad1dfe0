#pragma once

// The device's entry points. They set errno as the system calls do.

#include <optional>

#include "capture/virtual/buffer.hpp"

namespace pm4::virtual_gpu {

int open_node(Role node, int flags);
void* map_node(int descriptor, const MapRequest& request);
/// Empty if the descriptor is not the device's.
std::optional<int> device_ioctl(int descriptor, unsigned long request, void* argument);

}  // namespace pm4::virtual_gpu
