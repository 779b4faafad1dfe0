#pragma once

// What OpenCL's calls mean.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cp/shader_resources.hpp"
#include "trace/calls/host_call.hpp"

namespace pm4::opencl {

/// Dispatch for a kernel, Transfer for what moves or maps memory, Submit for what only flushes, and HostWait.
api::CallKind kind_of_call(std::string_view name);

inline bool runs_kernel(const api::HostCall& call) { return call.call.kind() == api::CallKind::Dispatch; }
/// Whether it has put a command in a queue.
bool is_command(const api::HostCall& call);
/// Whether it returns only once commands have finished: clFinish, clWaitForEvents or a blocking enqueue.
bool waits(const api::HostCall& call);
/// Whether it makes or builds a program, or makes a kernel.
bool is_in_compile_chain(const api::HostCall& call);
/// "INVALID_VALUE". Empty if the code is not OpenCL 3.0's.
std::string_view name_of_status(std::int32_t status);
/// The call that made what a handle stands for. Null if the capture lacks it.
const api::HostCall* maker_of(const api::Value& handle);

/// The work-items of a kernel's enqueue.
struct NdRange {
  using Sizes = std::array<std::uint64_t, 3>;

  std::uint32_t dimensions = 1;
  Sizes global{1, 1, 1};
  std::optional<Sizes> local;  ///< Empty if the implementation chooses.

  static NdRange of(const api::HostCall& enqueue);
  bool is_empty() const { return global[0] == 0 || global[1] == 0 || global[2] == 0; }
  /// Along each axis, where the last may be smaller than the others.
  Sizes workgroups(const Sizes& size) const;
};

/// The call that made a kernel from its program, for a clone too. Null if the capture lacks it.
const api::HostCall* origin_of_kernel(const api::HostCall& enqueue);
/// The user's. Empty if it is not known.
inline std::string_view kernel_name(const api::HostCall& enqueue) {
  return enqueue.call.args()["kernel"].text();
}

}  // namespace pm4::opencl
