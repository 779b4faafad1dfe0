#pragma once

// Which OpenCL call caused each Vulkan call or, with no Vulkan between, each packet. docs/capture.md explains
// the method.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "trace/calls/recording.hpp"

namespace pm4::opencl {

/// What a capture says of a submission beyond its packets.
struct Job {
  std::optional<std::size_t> process;  ///< As in HostCall. Empty if its process has no OpenCL calls.
  std::uint64_t ns = 0;                ///< When it was submitted.
  bool follows_gap = false;            ///< The one before it was not captured.
  bool has_vulkan = false;
};

struct StampedSubmit {
  std::shared_ptr<const api::Submit> submit;
  std::vector<api::Stamp> stamps;  ///< One for each call of each command buffer, or none.
};

/// `jobs` has one for each submission. A submission that is damaged gets no ties.
api::Ties find_ties(const Session& session, std::span<const api::HostCall> calls, std::span<const Job> jobs,
                    const std::function<StampedSubmit(std::size_t)>& load_vulkan);

/// Sets QueueCall::parent. The queue calls are in order of time.
void tie_queue_calls(std::span<api::QueueCall> queue_calls, std::span<const api::HostCall> calls,
                     const api::Ties& ties);

}  // namespace pm4::opencl
