#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "api/opencl/ties.hpp"

namespace pm4::opencl {

/// Fills in the ties of one process's submissions that have Vulkan calls. Those that it leaves null are of
/// the flush, if any is not.
void tie_vulkan_calls(std::span<const api::HostCall> calls, std::span<const std::size_t> submissions,
                      const std::function<StampedSubmit(std::size_t)>& load, api::Ties& ties);

}  // namespace pm4::opencl
