#pragma once

// Waits and signals between submissions, queues and the host.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "support/range.hpp"
#include "trace/calls/recording.hpp"
#include "trace/trace.hpp"

namespace pm4 {

/// Who signals or waits. At least one of the two is set.
struct QueueParty {
  std::optional<std::size_t> submission;
  const api::QueueCall* call = nullptr;  ///< A submit, a present, an acquire or a call of the host.
};

struct QueueLink {
  enum class Kind : std::uint8_t {
    Semaphore,
    Fence,
    Syncobj,     ///< The kernel's form of both. Given only for submissions without Vulkan data.
    Dependency,  ///< A wait for a submission by its sequence number.
  };

  Kind kind = Kind::Semaphore;
  std::optional<QueueParty> signaller;  ///< Empty if the trace does not hold the signal.
  std::optional<QueueParty> waiter;     ///< Empty if nothing in the trace waits.
  std::uint64_t handle = 0;             ///< For a Dependency, the sequence number.
  std::string_view name;                ///< The debug name. It is the user's.
  // For a timeline. A wait ends at the first signal that reaches its value.
  std::optional<std::uint64_t> signalled_value;
  std::optional<std::uint64_t> awaited_value;
  Evidence evidence = Evidence::Exact;
  api::Value object;  ///< The semaphore or fence.
};
std::string_view name_of(QueueLink::Kind kind);

/// Every wait, with its signal where there is one, and every signal that nothing waits for. They point into
/// the trace. With only some submissions in `range`, a link must have an end in one. Throws Error if the
/// trace is damaged.
std::vector<QueueLink> queue_links(const Trace& trace, Range range = {});

}  // namespace pm4
