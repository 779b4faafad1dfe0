#pragma once

// The kernel's interface, with the parts that are newer than Debian 12's headers.

#include <amdgpu_drm.h>

#include <array>
#include <cstdint>

#include "trace/trace.hpp"

namespace pm4::virtual_gpu::uapi {

inline constexpr std::uint64_t kPageSize = 4096;

inline constexpr unsigned kSyncobjEventfd = 0xcf;

inline constexpr std::uint32_t kIpCount = 10;
inline constexpr std::array kEngines{Engine::Gfx, Engine::Compute, Engine::Sdma};  ///< By IP.
/// In one job, by IP: amdgpu_ring_max_ibs().
inline constexpr std::array<std::uint32_t, kIpCount> kMostIbs{192, 125, 49, 49, 49, 49, 49, 49, 16, 49};
inline constexpr std::uint32_t kDomainDoorbell = 0x40;
/// All but CP_MQD_GFX9, PREEMPTIBLE and a retired one, which are the kernel's own.
inline constexpr std::uint64_t kSettableCreateFlags = 0x1f6ef;
inline constexpr std::uint32_t kPageNoAlloc = 1 << 9;
inline constexpr std::uint32_t kChunkShadow = 0x0a;
inline constexpr std::uint32_t kWaitDeadline = 1 << 3;
inline constexpr std::uint32_t kHandleTimeline = 1 << 1;

inline constexpr std::uint32_t kInfoMaxIbs = 0x22;
inline constexpr std::uint32_t kInfoFault = 0x23;
inline constexpr std::uint32_t kInfoUserQueueAreas = 0x24;

/// drm_amdgpu_info_device, as dwords: its tail differs between versions of the header.
using DeviceInfo = std::array<std::uint32_t, 112>;
inline constexpr std::size_t kUserQueueMaskDword = 109;

struct EngineInfo {
  std::uint32_t hw_ip_version_major, hw_ip_version_minor;
  std::uint64_t capabilities_flags;
  std::uint32_t ib_start_alignment, ib_size_alignment, available_rings, ip_discovery_version;
};

struct GemVa {
  std::uint32_t handle, pad, operation, flags;
  std::uint64_t va_address, offset_in_bo, map_size, vm_timeline_point;
  std::uint32_t vm_timeline_syncobj_out, num_syncobj_handles;
  std::uint64_t input_fence_syncobj_handles;
};

struct SyncobjHandle {
  std::uint32_t handle, flags;
  std::int32_t fd;
  std::uint32_t pad;
  std::uint64_t point;
};

struct SyncobjEventfd {
  std::uint32_t handle, flags;
  std::uint64_t point;
  std::int32_t fd;
  std::uint32_t pad;
};

struct Fault {
  std::uint64_t addr;
  std::uint32_t status, vmhub;
};

}  // namespace pm4::virtual_gpu::uapi
