#pragma once

#include <cstddef>
#include <span>

#include "api/opencl/ties.hpp"

namespace pm4::opencl {

/// Fills in the ties of one process's submissions that have no Vulkan calls.
void tie_packets(const Session& session, std::span<const api::HostCall> calls, std::span<const Job> jobs,
                 std::span<const std::size_t> submissions, api::Ties& ties);

}  // namespace pm4::opencl
