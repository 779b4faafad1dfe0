#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace pm4 {

/// A job that the virtual device gave up on. Unlike a real GPU, that knows where it stopped. With no stops,
/// it is one that any kernel refused for a handle that no longer exists.
struct DeviceLoss {
  /// Captures store these numbers.
  enum class Cause : std::uint8_t {
    Wait,
    Counter,  ///< Of the constant engine.
    Rewind,
    Loop,
    TooDeep,
    BadPacket,
    ReadFault,
    WriteFault,
    ReadOnlyFault,
    FetchFault,
  };

  /// A packet that its engine did not get past.
  struct Stop {
    Cause cause = Cause::Wait;
    std::string packet;  ///< Its name. Empty if the job's IB itself could not be fetched.
    // These four are those of the Machine's Site.
    std::size_t root = 0;
    Engine engine = Engine::Gfx;
    std::optional<Address> va;
    std::optional<std::uint64_t> caller;
    std::optional<Address> address;      ///< The first byte that faulted, or what the packet polled.
    std::optional<std::uint64_t> found;  ///< What it read there.

    bool is_fault() const { return cause >= Cause::ReadFault; }
  };

  // The job, as the program knows it. One of a user-mode queue has the queue's id for a context, and
  // its write pointer for a number.
  Engine engine = Engine::Gfx;
  std::uint32_t context = 0;
  std::uint32_t queue_index = 0;
  std::optional<std::uint64_t> sequence;
  std::optional<Address> first_ib;  ///< Empty for a user-mode queue.

  std::vector<Stop> stops;                ///< A gang may have several.
  bool is_at_exit = false;                ///< The program ended before the timeout.
  std::optional<std::size_t> submission;  ///< In the trace, if that has the job.
};

}  // namespace pm4
