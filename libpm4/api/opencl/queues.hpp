#pragma once

// The commands of one process's queues, while they are tied to what came of them.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "api/opencl/calls.hpp"

namespace pm4::opencl {

inline constexpr std::uint64_t kNever = UINT64_MAX;
/// How many unfinished commands of a queue are tried. It bounds the work on calls that fit nothing.
inline constexpr std::size_t kMostTried = 256;

/// A vkCmdDispatch or a dispatch packet.
struct Launch {
  std::optional<NdRange::Sizes> workgroups;  ///< Empty if it is indirect.
  std::optional<NdRange::Sizes> size;        ///< Of a workgroup.
  std::uint64_t code = 0;                    ///< The same for all launches of one pipeline or shader.
  std::string_view entry_point;
};

struct Command {
  const api::HostCall* call = nullptr;
  /// The implementation worked on it between these times, and it had finished by the last.
  std::uint64_t earliest_ns = 0;
  std::uint64_t latest_ns = kNever;
  std::uint64_t finished_ns = kNever;
  std::optional<NdRange> range;  ///< For a kernel that has work-items.
  std::string_view kernel;
  std::optional<std::uint64_t> bytes;  ///< For a transfer that states them.

  /// Whether `latest_ns` is just when the implementation's thread was done with it.
  bool is_called_back() const { return call->submitted && !call->is_submitted_late; }
  bool is_transfer() const { return call->call.kind() == api::CallKind::Transfer; }
};

/// How much of a kernel has been launched. One enqueue can be several dispatches.
class Progress {
 public:
  bool is_done() const { return is_done_; }
  /// Whether the launch could be all of the kernel, or its next piece.
  bool fits(const NdRange& range, const Launch& launch) const;
  void add(const NdRange& range, const Launch& launch);
  void finish() { is_done_ = true; }

 private:
  std::uint64_t workgroups_ = 0;
  bool is_done_ = false;
};

struct CommandQueue {
  std::vector<Command> commands;  ///< In the order in which an in-order queue runs them.
  std::vector<Progress> progress;
  std::size_t first_open = 0;           ///< All before it are done.
  std::optional<std::uint32_t> worker;  ///< The one thread, not the program's, on which its callbacks came.

  /// Passes over the commands at the front that are done, or that had finished by then.
  void advance_to(std::uint64_t ns);
};

/// The calls of one process, in the order in which they began.
class ProcessCalls {
 public:
  explicit ProcessCalls(std::span<const api::HostCall> calls);

  /// The call that a thread was in at a time. Null if none.
  const api::HostCall* call_around(api::Stamp stamp) const;
  /// The first call since a command that is likely to have flushed it, if one began by then.
  const api::HostCall* flush_of(const api::HostCall& command, std::uint64_t by_ns) const;
  bool has_kernel(std::string_view name) const;
  /// The queues that may have a command open at a time. Times should not fall.
  const std::vector<CommandQueue*>& open_at(std::uint64_t ns);

  std::map<std::uint64_t, CommandQueue> queues;  ///< By HostCall::queue.

 private:
  void note_wait(const api::HostCall& wait, std::map<std::uint64_t, std::size_t>& finished);

  std::map<std::uint32_t, std::vector<const api::HostCall*>> by_thread_;
  std::vector<const api::HostCall*> flushes_;
  std::vector<std::string_view> kernels_;  ///< Sorted.
  std::vector<CommandQueue*> unopened_;    ///< The next is last.
  std::vector<CommandQueue*> open_;
};

}  // namespace pm4::opencl
