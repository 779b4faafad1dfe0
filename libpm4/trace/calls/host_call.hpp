#pragma once

// The calls of an API that has no command buffers, which is OpenCL, and what came of each.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "trace/calls/submit.hpp"

namespace pm4::api {

/// When, on CLOCK_MONOTONIC, and on which thread something was seen.
struct Stamp {
  std::uint32_t thread = 0;
  std::uint64_t ns = 0;
};

struct HostCall {
  Call call;      ///< With all of its arguments.
  CallId id = 0;  ///< Its index in Recording::host_calls().
  std::size_t process = 0;
  Stamp start;
  std::optional<std::uint64_t> end_ns;  ///< Empty if the capture ends first.
  std::int32_t status = 0;              ///< The error code that it gave.
  std::uint64_t queue = 0;              ///< Tells apart the queues of its process. 0 if it names none.
  /// For the enqueue of a kernel, the calls that set its arguments. For a call that makes a kernel or links a
  /// program, the builds before it.
  std::vector<const HostCall*> inputs;
  /// The callbacks of its event, on an implementation where setting them changes nothing.
  std::optional<Stamp> submitted;
  bool is_submitted_late = false;  ///< The command had run before its callback could be set.
  std::optional<std::uint64_t> completed_ns;
};

/// Gives a call of a lower API, or a packet, to the host call that caused it.
struct Tie {
  const HostCall* call = nullptr;
  std::uint32_t packet = 0;  ///< Only where no API lies between.
  Evidence evidence = Evidence::Inferred;
  bool is_internal = false;  ///< A dispatch that is not the call's kernel.
};

struct Ties {
  struct OfSubmission {
    /// One for each call of each of Submit::command_buffers. Or, if it is direct, one for each dispatch and
    /// each copy. Empty if no host call is known to have caused any.
    std::vector<Tie> ties;
    bool is_direct = false;            ///< No API lies between the host calls and the packets.
    const HostCall* sender = nullptr;  ///< The flush or the blocking call that sent it. Always inferred.
  };
  struct OfCall {
    std::vector<std::size_t> submissions;    ///< Those that have its work or that it sent, in order.
    Evidence evidence = Evidence::Inferred;  ///< Of the tie to its dispatches and copies.
    /// How long the implementation's thread was busy with the command, where callbacks show that.
    std::optional<std::uint64_t> busy_ns;
    /// For a call that waits: the last submission of each queue that it waits for. Always inferred.
    std::vector<std::size_t> awaited;
  };

  std::vector<OfSubmission> submissions;  ///< Both are empty without host calls.
  std::vector<OfCall> calls;
};

}  // namespace pm4::api
