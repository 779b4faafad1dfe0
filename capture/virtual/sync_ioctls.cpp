// Sync objects and sync files, after drm_syncobj.c and sync_file.c.

#include <sys/eventfd.h>

#include <algorithm>
#include <cstring>

#include "capture/virtual/handlers.hpp"

namespace pm4::virtual_gpu {
namespace {

constexpr std::uint32_t kAll = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL;
constexpr std::uint32_t kForSubmit = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;
constexpr std::uint32_t kAvailable = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE;
constexpr std::uint32_t kAsSyncFile = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE;

using SyncObjects = std::vector<std::shared_ptr<SyncObject>>;

std::vector<std::uint64_t> points_at(std::uint64_t pointer, std::uint32_t count) {
  return pointer == 0 ? std::vector<std::uint64_t>(count) : copy_in<std::uint64_t>(pointer, count);
}

/// Each element is set when its point is submitted, and stays whatever happens to the object afterwards.
std::shared_ptr<Fences> watch(const SyncObjects& objects, const std::vector<std::uint64_t>& points) {
  auto fences = std::make_shared<Fences>(objects.size());
  for (std::size_t i = 0; i < objects.size(); ++i)
    objects[i]->when_submitted(points[i], fences,
                               [place = &(*fences)[i]](const FencePtr& fence) { *place = fence; });
  return fences;
}

template <class Request>
void wait_for_points(const Call& call, Request& request, std::uint64_t points) {
  if (request.count_handles == 0) return;
  const SyncObjects objects = call.file->sync_objects.listed_at(request.handles, request.count_handles);
  const std::shared_ptr<Fences> fences = watch(objects, points_at(points, request.count_handles));
  require((request.flags & (kForSubmit | kAvailable)) != 0 || std::ranges::count(*fences, nullptr) == 0);
  const auto is_done = [&](const FencePtr& fence) {
    return fence && ((request.flags & kAvailable) != 0 || fence->is_signalled());
  };
  const bool needs_all = (request.flags & kAll) != 0;
  const auto is_over = [&] {
    return needs_all ? std::ranges::all_of(*fences, is_done) : std::ranges::any_of(*fences, is_done);
  };
  require(call.wait(deadline_at(request.timeout_nsec), is_over), ETIME);
  request.first_signaled =
      needs_all ? ~0U : static_cast<std::uint32_t>(std::ranges::find_if(*fences, is_done) - fences->begin());
}

void put_in_all(const Call& call, std::uint64_t handles, std::uint32_t count, std::uint64_t points,
                const FencePtr& fence) {
  require(count != 0);
  const SyncObjects objects = call.file->sync_objects.listed_at(handles, count);
  const std::vector<std::uint64_t> values = points_at(points, count);
  for (std::size_t i = 0; i < count; ++i) objects[i]->put(values[i], fence);
  Scheduler::get().wake_waiters();
}

void check_handle_flags(const uapi::SyncobjHandle& request) {
  require(request.pad == 0 && (request.flags & ~(kAsSyncFile | uapi::kHandleTimeline)) == 0);
}

std::uint64_t point_of(const uapi::SyncobjHandle& request) {
  return (request.flags & uapi::kHandleTimeline) != 0 ? request.point : 0;
}

}  // namespace

FencePtr find_fence(const Call& call, std::uint32_t handle, std::uint64_t point, std::uint32_t flags) {
  constexpr std::chrono::seconds kSubmitTimeout{5};
  require((flags & ~kForSubmit) == 0);
  const SyncObjects objects{call.file->sync_objects.at(handle, ENOENT)};
  const std::shared_ptr<Fences> found = watch(objects, {point});
  require(found->front() || flags != 0);
  require(call.wait(Clock::now() + kSubmitTimeout, [&] { return found->front() != nullptr; }), ETIME);
  return found->front();
}

void create_sync_object(const Call& call, drm_syncobj_create& request) {
  require((request.flags & ~std::uint32_t{DRM_SYNCOBJ_CREATE_SIGNALED}) == 0);
  auto object = std::make_shared<SyncObject>();
  if (request.flags != 0) object->put(0, Fence::signalled());
  request.handle = call.file->sync_objects.add(std::move(object));
}

void destroy_sync_object(const Call& call, drm_syncobj_destroy& request) {
  require(request.pad == 0);
  call.file->sync_objects.remove(request.handle, EINVAL);
}

void export_sync_object(const Call& call, uapi::SyncobjHandle& request) {
  check_handle_flags(request);
  request.fd = (request.flags & kAsSyncFile) != 0
                   ? export_sync_file(find_fence(call, request.handle, point_of(request)))
                   : call.file->sync_objects.at(request.handle, EINVAL)->export_descriptor();
  Scheduler::get().advance();
}

void import_sync_object(const Call& call, uapi::SyncobjHandle& request) {
  check_handle_flags(request);
  if ((request.flags & kAsSyncFile) == 0) {
    request.handle = call.file->sync_objects.add(SyncObject::import_descriptor(request.fd));
    return;
  }
  const FencePtr fence = import_sync_file(request.fd, EINVAL);
  call.file->sync_objects.at(request.handle, ENOENT)->put(point_of(request), fence);
  Scheduler::get().advance();
}

void wait_for_sync_objects(const Call& call, drm_syncobj_wait& request) {
  require((request.flags & ~(kAll | kForSubmit | uapi::kWaitDeadline)) == 0);
  wait_for_points(call, request, 0);
}

void wait_for_timelines(const Call& call, drm_syncobj_timeline_wait& request) {
  require((request.flags & ~(kAll | kForSubmit | kAvailable | uapi::kWaitDeadline)) == 0);
  wait_for_points(call, request, request.points);
}

void reset_sync_objects(const Call& call, drm_syncobj_array& request) {
  require(request.pad == 0);
  put_in_all(call, request.handles, request.count_handles, 0, nullptr);
}

void signal_sync_objects(const Call& call, drm_syncobj_array& request) {
  require(request.pad == 0);
  put_in_all(call, request.handles, request.count_handles, 0, Fence::signalled());
}

void signal_timelines(const Call& call, drm_syncobj_timeline_array& request) {
  require(request.flags == 0);
  put_in_all(call, request.handles, request.count_handles, request.points, Fence::signalled());
}

void query_timelines(const Call& call, drm_syncobj_timeline_array& request) {
  require((request.flags & ~std::uint32_t{DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED}) == 0 &&
          request.count_handles != 0);
  Scheduler::get().advance();
  std::vector<std::uint64_t> points;
  for (const auto& object : call.file->sync_objects.listed_at(request.handles, request.count_handles))
    points.push_back(request.flags != 0 ? object->last_submitted() : object->last_signalled());
  copy_out<std::uint64_t>(request.points, points);
}

void transfer_fence(const Call& call, drm_syncobj_transfer& request) {
  require(request.pad == 0);
  const std::shared_ptr<SyncObject> target = call.file->sync_objects.at(request.dst_handle, ENOENT);
  target->put(request.dst_point, find_fence(call, request.src_handle, request.src_point, request.flags));
  Scheduler::get().advance();
}

void notify_by_eventfd(const Call& call, uapi::SyncobjEventfd& request) {
  require((request.flags & ~kAvailable) == 0 && request.pad == 0);
  const std::shared_ptr<SyncObject> object = call.file->sync_objects.at(request.handle, ENOENT);
  const auto notify = [event = std::make_shared<KeptDescriptor>(request.fd), owner = getpid()](int) {
    if (owner == getpid()) eventfd_write(event->get(), 1);
  };
  object->when_submitted(request.point, object, [notify, flags = request.flags](const FencePtr& fence) {
    flags != 0 ? notify(0) : fence->then(notify);
  });
  Scheduler::get().advance();
}

void merge_sync_files(const Call& call, sync_merge_data& request) {
  require(request.flags == 0 && request.pad == 0);
  request.fence = export_sync_file(
      Fence::all_of({import_sync_file(call.descriptor, EINVAL), import_sync_file(request.fd2, ENOENT)}));
  Scheduler::get().advance();
}

/// A merged file counts as one fence.
void describe_sync_file(const Call& call, sync_file_info& request) {
  require(request.flags == 0 && request.pad == 0);
  const FencePtr fence = import_sync_file(call.descriptor, EINVAL);
  const int if_signalled = fence->error() != 0 ? -fence->error() : 1;
  request.status = fence->is_signalled() ? if_signalled : 0;
  sync_fence_info info{.status = request.status};
  std::strcpy(info.driver_name, "drm_sched");
  if (request.num_fences != 0) copy_out<sync_fence_info>(request.sync_fence_info, {&info, 1});
  request.num_fences = 1;
  std::strcpy(request.name, info.driver_name);
}

}  // namespace pm4::virtual_gpu
