#pragma once

// Which submissions have finished when another starts, by the semaphores and fences of the Vulkan calls.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "api/vulkan/usage.hpp"
#include "trace/trace.hpp"

namespace pm4::vulkan {

class SubmissionOrder {
 public:
  enum class Belief : std::uint8_t {
    Certain,  ///< Only the host's waits count, and semaphores that hold back every stage.
    /// Every wait counts. One whose signal is not in the input is for all earlier submissions, and an acquire
    /// is for all earlier presents.
    Likely,
    /// Also, the host may have polled any fence or timeline unseen.
    Possible,
  };

  /// What the semaphores of a submission leave to barriers, as they name only some stages.
  struct Stages {
    StageMask acquired = 0;  ///< Those that wait for a swapchain's image.
    StageMask awaited = 0;
    std::optional<StageMask> signalled;
  };

  SubmissionOrder(const Trace& trace, Belief belief);

  /// Numbers the Vulkan queues. Empty for a submission that no call made.
  std::optional<std::uint32_t> queue_of(std::size_t submission) const { return entries_[submission].queue; }
  /// True also if either has no queue.
  bool is_before(std::size_t earlier, std::size_t later) const {
    return has_ended(earlier, entries_[later].clock);
  }
  /// Whether the host had seen `earlier` end, so that it is before all that it submits from `later` on.
  bool was_seen_to_end(std::size_t earlier, std::size_t later) const {
    return has_ended(earlier, entries_[later].host);
  }
  const Stages& stages_of(std::size_t submission) const { return entries_[submission].stages; }

 private:
  class Builder;
  /// For each queue, the submissions below this index have ended.
  using Clock = std::vector<std::size_t>;
  struct Entry {
    std::optional<std::uint32_t> queue;
    Clock clock;
    Clock host;
    Stages stages;
  };

  bool has_ended(std::size_t submission, const Clock& clock) const {
    const std::optional<std::uint32_t> queue = queue_of(submission);
    return !queue || clock.empty() || (*queue < clock.size() && submission < clock[*queue]);
  }

  std::vector<Entry> entries_;
};

}  // namespace pm4::vulkan
