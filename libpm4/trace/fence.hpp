#pragma once

// What the kernel writes to a ring around a job's IBs (Linux's amdgpu_ib_schedule), in PM4 or SDMA.

#include <cstdint>
#include <optional>
#include <vector>

#include "codec/effects/sync_effect.hpp"
#include "trace/hang_evidence.hpp"

namespace pm4 {

/// Mesa's shim by itself gives every syncobj the same handle, and a submission no number.
inline bool has_sync_handles(const Trace& trace, std::size_t submission) {
  return !trace.device_of(submission).is_virtual || trace.submissions()[submission].sequence;
}

/// Takes the packets of one job in order.
class JobFrame {
 public:
  void add(const Packet& packet);

  std::vector<JobIb> ibs;
  std::optional<Vmid> vmid;
  /// The ring's own sequence number, as dmesg and amdgpu_fence_info count: 32 bits and an interrupt. The
  /// dummy that GFX7 and GFX8 put before it raises none.
  std::optional<std::uint32_t> fence;
  std::optional<std::uint32_t> vm_fence;    ///< Such a fence before the IBs, which is that of the VM flush.
  std::optional<std::uint64_t> user_fence;  ///< The number that the CS ioctl returned: 64 bits.

 private:
  std::optional<Signal>
      last_;  ///< Of the packet before. SDMA takes a packet for each half, and the interrupt.
};

inline bool is_kernel_fence(const Packet& packet) {
  JobFrame frame;
  frame.add(packet);
  return frame.fence.has_value();
}

}  // namespace pm4
