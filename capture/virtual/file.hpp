#pragma once

// What the kernel keeps for each open of the device.

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "capture/userq.hpp"
#include "capture/virtual/handles.hpp"
#include "capture/virtual/sync_object.hpp"
#include "capture/virtual/vm.hpp"
#include "cp/machine/machine.hpp"

namespace pm4::virtual_gpu {

/// One of a context's queues. Its jobs run in order.
struct Entity {
  /// amdgpu.sched_jobs: so many may be unfinished, and the fences of so many are remembered.
  static constexpr std::size_t kMostJobs = 32;

  std::uint64_t next_sequence = 1;
  std::deque<FencePtr> latest;
};

struct Context {
  std::uint32_t id = 0;
  bool is_guilty = false;
  std::uint64_t resets_at_start = 0;
  std::uint64_t resets_at_query = 0;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Entity> entities;

  /// What the Machine calls its queues of that ring.
  std::uint64_t queue_key(std::uint32_t ring) const { return std::uint64_t{id} << 8 | ring; }
  /// Refuses a queue that the device lacks.
  Entity& entity(std::uint32_t type, std::uint32_t instance, std::uint32_t ring);
  /// The fence of a job. ~0 is the latest.
  FencePtr fence(std::uint32_t type, std::uint32_t instance, std::uint32_t ring, std::uint64_t sequence);
};

/// A ring that the program writes to by itself.
struct UserQueue {
  userq::Queue layout{};
  pid_t owner = 0;
  std::shared_ptr<Context> context = std::make_shared<Context>();
  std::shared_ptr<Buffer> doorbells;
  std::uint64_t doorbell = 0;  ///< As it was last seen.
  std::uint64_t taken = 0;     ///< The write pointer up to which it has been made into jobs.
  Address fence_va;
  FencePtr latest = Fence::signalled();
};

using BufferList = std::vector<std::shared_ptr<Buffer>>;

struct File {
  explicit File(Role opened_as);
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  Role node;
  KeptDescriptor other_end;  ///< It hangs up when the program has closed the file.
  Handles<Buffer> buffers;
  Handles<BufferList> buffer_lists;
  Handles<SyncObject> sync_objects;
  Handles<Context> contexts;
  Handles<UserQueue> user_queues;
  std::uint32_t user_queues_made = 0;
  Vm vm;
  uapi::Fault last_fault{};

  std::vector<std::size_t> ended_jobs;  ///< Since the scheduler last looked.
  machine::Machine machine;
};

}  // namespace pm4::virtual_gpu
