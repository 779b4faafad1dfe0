// User-mode queues, after amdgpu_userq.c and amdgpu_userq_fence.c of Linux 6.16.

#include "capture/virtual/user_queues.hpp"
#include "capture/userq.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

#include "capture/virtual/handlers.hpp"
#include "capture/virtual/identity.hpp"

namespace pm4::virtual_gpu {
namespace {

/// The kernel's own fences lie above the addresses that a program may map.
constexpr std::uint32_t kFenceHandle = UINT32_MAX;
constexpr Bytes kFenceArea{1 << 16};

/// Null unless all of it is in one mapping.
std::byte* bytes_at(const Vm& vm, std::uint64_t va, std::uint64_t size) {
  const std::optional<MappedMemory::Extent> extent = vm.translate(Address{va});
  return extent && extent->size.count >= size ? extent->bytes : nullptr;
}

std::uint64_t load_pointer(const std::byte* from) {
  return __atomic_load_n(reinterpret_cast<const std::uint64_t*>(from), __ATOMIC_ACQUIRE);
}

void store_pointer(const Vm& vm, std::uint64_t va, std::uint64_t value) {
  if (std::byte* const to = bytes_at(vm, va, sizeof value)) std::memcpy(to, &value, sizeof value);
}

std::uint64_t doorbell_of(const UserQueue& queue) {
  return load_pointer(queue.doorbells->bytes() + std::uint64_t{queue.layout.doorbell_offset} * 8);
}

Root unread_part(const UserQueue& queue, const std::byte* ring, std::uint64_t write_pointer) {
  const std::uint64_t per_dword = queue.layout.ip_type == AMDGPU_HW_IP_DMA ? 4 : 1;
  const std::uint64_t ring_size = queue.layout.queue_size / 4;
  const std::uint64_t start = queue.taken / per_dword % ring_size;
  // A program may keep its pointer within the ring, or let it grow.
  const std::uint64_t count = (write_pointer - queue.taken) / per_dword;
  std::vector<std::uint32_t> dwords(count == ring_size ? count : count % ring_size);
  for (std::size_t i = 0; i < dwords.size(); ++i)
    std::memcpy(&dwords[i], ring + (start + i) % ring_size * 4, 4);
  Root root = Root::of(Root::Kind::Ring, SharedDwords::from(std::move(dwords)));
  root.va = Address{queue.layout.queue_va};
  root.ring_start = Dwords{start};
  root.ring_size = Dwords{ring_size};
  return root;
}

/// Makes a job of what lies before the write pointer. False if the program has unmapped the queue's memory.
bool take_work(const std::shared_ptr<File>& file, UserQueue& queue) {
  const userq::Queue& layout = queue.layout;
  const std::byte* const ring = bytes_at(file->vm, layout.queue_va, layout.queue_size);
  const std::byte* const pointer = bytes_at(file->vm, layout.wptr_va, 8);
  if (ring == nullptr || pointer == nullptr) return false;
  const std::uint64_t write_pointer = load_pointer(pointer);
  if (write_pointer == queue.taken) return true;
  ScheduledJob job{
      .file = file,
      .context = queue.context,
      .entities = {&queue.context->entity(layout.ip_type, 0, 0)},
      .queue = std::uint64_t{layout.queue_id} << 8 | 0xff,
      .roots = {unread_part(queue, ring, write_pointer)},
      .fence_in_memory = userq::Fence{queue.fence_va.value(), write_pointer},
      .name = {
          .engine = uapi::kEngines[layout.ip_type], .context = layout.queue_id, .sequence = write_pointer}};
  job.write_fences = [&vm = file->vm, layout, fence = queue.fence_va.value(), write_pointer](int) {
    store_pointer(vm, layout.rptr_va, write_pointer);
    store_pointer(vm, fence, write_pointer);
  };
  queue.taken = write_pointer;
  queue.latest = job.fence;
  Scheduler::get().submit(std::move(job));
  return true;
}

void create_queue(const Call& call, userq::Queue& request) {
  constexpr std::uint32_t kPriorityMask = 3;
  constexpr std::uint32_t kSecure = 4;
  const Identity& identity = *Identity::get();
  File& file = *call.file;
  require((request.flags & ~(kPriorityMask | kSecure)) == 0 && request.ip_type < uapi::kEngines.size());
  if ((request.flags & kPriorityMask) == kPriorityMask) require_sys_nice();
  require((request.flags & kSecure) == 0 || (identity.device.ids_flags & AMDGPU_IDS_FLAGS_TMZ) != 0);
  require(request.queue_size >= 4 && bytes_at(file.vm, request.queue_va, request.queue_size) != nullptr);
  for (const std::uint64_t va : {request.rptr_va, request.wptr_va})
    require(va % 8 == 0 && bytes_at(file.vm, va, 8) != nullptr);
  require(request.mqd != 0 && request.mqd_size == (request.ip_type == AMDGPU_HW_IP_GFX ? 16 : 8));
  const auto queue = std::make_shared<UserQueue>(UserQueue{
      .layout = request, .owner = getpid(), .doorbells = file.buffers.at(request.doorbell_handle, EINVAL)});
  require(queue->doorbells->created().domains == uapi::kDomainDoorbell &&
          request.doorbell_offset < queue->doorbells->size() / 8);

  const Address fences{identity.address_limit()};
  if (file.user_queues_made == 0) {
    file.vm.map({fences, kFenceArea, {}, AMDGPU_VM_PAGE_READABLE, {.handle = kFenceHandle}},
                std::make_shared<Buffer>(drm_amdgpu_gem_create_in{.bo_size = kFenceArea.count}));
  }
  queue->fence_va = fences + Bytes{std::uint64_t{file.user_queues_made++} * 8 % kFenceArea.count};
  store_pointer(file.vm, queue->fence_va.value(), 0);
  queue->layout.queue_id = file.user_queues.add(queue);
  request.op = queue->layout.queue_id;
  Scheduler::get().advance();
}

}  // namespace

void poll_doorbells(const std::shared_ptr<File>& file) {
  for (const auto& [id, queue] : file->user_queues.all()) {
    // Not at once: a driver's USERQ_SIGNAL follows, and the tap should find memory as it was at the
    // submission.
    const std::uint64_t doorbell = doorbell_of(*queue);
    const bool is_steady = std::exchange(queue->doorbell, doorbell) == doorbell;
    if (is_steady && doorbell != queue->taken && queue->owner == getpid()) take_work(file, *queue);
  }
}

void operate_on_user_queue(const Call& call, userq::Queue& request) {
  require(Identity::get()->has_user_queues(), EOPNOTSUPP);
  if (request.op == userq::Queue::kCreate) return create_queue(call, request);
  require(request.op == userq::Queue::kFree);
  const std::shared_ptr<UserQueue> queue = call.file->user_queues.remove(request.queue_id, EINVAL);
  call.wait(Clock::now() + std::chrono::milliseconds{100}, Fences{queue->latest});
}

void signal_from_user_queue(const Call& call, userq::Signal& request) {
  File& file = *call.file;
  const auto objects = file.sync_objects.listed_at(request.syncobj_handles, request.num_syncobj_handles);
  const BufferList read = file.buffers.listed_at(request.bo_read_handles, request.num_bo_read_handles);
  const BufferList written = file.buffers.listed_at(request.bo_write_handles, request.num_bo_write_handles);
  const std::shared_ptr<UserQueue> queue = file.user_queues.at(request.queue_id, ENOENT);
  require(!queue->context->is_guilty, ECANCELED);
  require(take_work(call.file, *queue));
  for (const auto& object : objects) object->put(0, queue->latest);
  for (const auto& buffer : read) buffer->add_use({queue->latest, &file, false});
  for (const auto& buffer : written) buffer->add_use({queue->latest, &file, true});
  Scheduler::get().wake_waiters();
  Scheduler::get().recover(call.lock);
}

void wait_on_user_queue(const Call& call, userq::Wait& request) {
  constexpr std::uint32_t kFlags = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;
  const File& file = *call.file;
  Fences fences;
  for (const std::uint32_t handle :
       copy_in<std::uint32_t>(request.syncobj_handles, request.num_syncobj_handles))
    fences.push_back(find_fence(call, handle, 0, kFlags));
  const auto timelines =
      copy_in<std::uint32_t>(request.syncobj_timeline_handles, request.num_syncobj_timeline_handles);
  const auto points = copy_in<std::uint64_t>(request.syncobj_timeline_points, timelines.size());
  for (std::size_t i = 0; i < timelines.size(); ++i)
    fences.push_back(find_fence(call, timelines[i], points[i], kFlags));
  for (const auto& buffer : file.buffers.listed_at(request.bo_read_handles, request.num_bo_read_handles))
    std::ranges::copy(buffer->pending(true), std::back_inserter(fences));
  for (const auto& buffer : file.buffers.listed_at(request.bo_write_handles, request.num_bo_write_handles))
    std::ranges::copy(buffer->pending(false), std::back_inserter(fences));

  // The queue itself waits for the fences of user-mode queues, and this call for the rest.
  std::vector<userq::Fence> in_memory;
  for (const ScheduledJob& job : Scheduler::get().jobs()) {
    if (job.file == call.file && job.fence_in_memory && std::erase(fences, job.fence) > 0)
      in_memory.push_back(*job.fence_in_memory);
  }
  call.wait(Clock::time_point::max(), fences);
  if (request.num_fences != 0) {
    require(in_memory.size() <= request.num_fences);
    copy_out<userq::Fence>(request.out_fences, in_memory);
  }
  request.num_fences = static_cast<std::uint16_t>(in_memory.size());
}

}  // namespace pm4::virtual_gpu
