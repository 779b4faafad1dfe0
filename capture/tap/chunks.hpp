#pragma once

#include <amdgpu_drm.h>

#include "capture/tap/tap.hpp"

namespace pm4::tap {

/// Takes an AMDGPU_HW_IP_*.
Engine engine_of_ip(std::uint32_t ip_type);

/// Fills in the queue, the roots, and the waits and signals from the chunks of a CS ioctl. Chunks that cannot
/// be read are left out; the kernel will refuse them.
void read_chunks(const drm_amdgpu_cs_in& request, Submit& submit);

}  // namespace pm4::tap
