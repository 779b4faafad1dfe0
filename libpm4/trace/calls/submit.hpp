#pragma once

// The API calls of one kernel submission. api/ joins them to the packets.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "trace/calls/value.hpp"
#include "trace/trace.hpp"

namespace pm4::api {

/// Counts the calls of a whole trace from 0: the host calls, and then those of command buffers in the order
/// in which they run. A call in a command buffer that is submitted twice has two.
using CallId = std::uint64_t;

/// What a command buffer held from the call that began it to the one that ended it.
struct CommandBuffer {
  static constexpr std::uint32_t kBeforeBegin = 0xffffffff;

  /// Dwords that one call wrote. Each follows the one before it in its IB.
  struct Extent {
    std::uint32_t call;  ///< Index into `calls`, or kBeforeBegin for what the driver wrote at the reset.
    std::uint32_t dwords;
  };
  struct WrittenIb {
    Address va;
    std::vector<Extent> extents;
  };
  struct Secondary {
    std::uint32_t call;            ///< The one that executes it.
    std::uint32_t command_buffer;  ///< Index into Submit::command_buffers, and less than this one's.
  };

  std::uint64_t handle = 0;
  std::string_view name;                 ///< The debug name. It is the user's.
  std::optional<std::uint64_t> ordinal;  ///< See StoredName.
  bool is_secondary = false;
  bool is_host_queue = false;  ///< It stands for an OpenCL queue whose calls map straight to packets.
  std::vector<Call> calls;
  std::vector<WrittenIb> ibs;          ///< Empty if the layer could not watch the driver write.
  std::vector<Secondary> secondaries;  ///< In order.
};

struct Submit {
  struct Primary {
    std::uint32_t command_buffer;  ///< Index into `command_buffers`.
    std::uint64_t queue_call;      ///< The QueueCall::id of the call that submitted it.
    std::uint32_t batch;           ///< Which of that call's batches.
  };

  std::vector<CommandBuffer> command_buffers;
  /// In order. There is none if the driver made the submission for itself, as it does to present.
  std::vector<Primary> primaries;
  /// Whether it is certain that the submission holds just these. Otherwise they were matched by order.
  Evidence evidence = Evidence::Inferred;
  std::uint64_t call_count = 0;  ///< With each secondary counted wherever it runs.
  /// The debug labels that earlier submissions of the queue left open, outermost first. They are the user's.
  std::vector<std::string_view> earlier_labels;
  /// As the API encodes it, for a driver whose habits api/ knows. 0 for any other, and empty if not recorded.
  std::optional<std::uint32_t> driver_version;
  std::shared_ptr<const void> owner;  ///< Of the bytes that the calls and names are views of.
};

}  // namespace pm4::api
