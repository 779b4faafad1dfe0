#pragma once

// The semaphores and fences of a call outside command buffers, whichever form the call has.

#include <cstdint>
#include <optional>
#include <vector>

#include "trace/calls/value.hpp"

namespace pm4::vulkan {

struct SemaphoreUse {
  api::Value semaphore;
  std::optional<std::uint64_t> value;  ///< Set for a timeline.
  api::Value stages;                   ///< Null where the call names none.
};

/// One VkSubmitInfo, or its like.
struct Batch {
  std::vector<SemaphoreUse> waits;
  std::vector<api::Value> command_buffers;
  std::vector<SemaphoreUse> signals;
};

struct QueueSync {
  /// A present, an acquire, vkWaitSemaphores and vkSignalSemaphore each count as one batch.
  std::vector<Batch> batches;
  api::Value signalled_fence;  ///< Null without one.
  std::vector<api::Value> awaited_fences;
  api::Value polled_semaphore;  ///< A timeline whose value the host read. What it saw is not recorded.
  bool waits_for_any = false;   ///< The host waits for just one of several fences or semaphores.
};

QueueSync sync_of(const api::Call& call);

}  // namespace pm4::vulkan
