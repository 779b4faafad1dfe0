#pragma once

// DRM_AMDGPU_USERQ and its like, from Linux 6.16's amdgpu_drm.h, which is newer than Debian's.

#include <cstdint>

namespace pm4::userq {

inline constexpr unsigned kQueueIoctl = 0x16;
inline constexpr unsigned kSignalIoctl = 0x17;
inline constexpr unsigned kWaitIoctl = 0x18;

/// The answer, a queue's id, takes the place of `op`.
struct Queue {
  static constexpr std::uint32_t kCreate = 1;
  static constexpr std::uint32_t kFree = 2;

  std::uint32_t op, queue_id, ip_type, doorbell_handle, doorbell_offset, flags;
  std::uint64_t queue_va, queue_size, rptr_va, wptr_va, mqd, mqd_size;
};

struct Signal {
  std::uint32_t queue_id, pad;
  std::uint64_t syncobj_handles, num_syncobj_handles, bo_read_handles, bo_write_handles;
  std::uint32_t num_bo_read_handles, num_bo_write_handles;
};

struct Wait {
  std::uint32_t waitq_id, pad;
  std::uint64_t syncobj_handles, syncobj_timeline_handles, syncobj_timeline_points;
  std::uint64_t bo_read_handles, bo_write_handles;
  std::uint16_t num_syncobj_timeline_handles, num_fences;
  std::uint32_t num_syncobj_handles, num_bo_read_handles, num_bo_write_handles;
  std::uint64_t out_fences;
};

struct Fence {
  std::uint64_t va, value;
};

}  // namespace pm4::userq
