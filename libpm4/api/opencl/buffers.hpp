#pragma once

#include <vector>

#include "trace/resources.hpp"
#include "trace/session.hpp"

namespace pm4::opencl {

/// For Trace::resource_loaders. A buffer's address is known once it has been a kernel's argument. A Vulkan
/// buffer that starts there and has no name gets OpenCL's; otherwise the buffer is added.
void add_buffers(const Session& session, std::vector<Resource>& resources);

}  // namespace pm4::opencl
