#pragma once

// One function for each ioctl, with the checks and errors of Linux 6.12 or, for what that lacks, of later
// kernels. Each gets a copy of its argument, which is copied back, and fails by calling refuse().

#include <linux/dma-buf.h>
#include <linux/sync_file.h>

#include "capture/userq.hpp"
#include "capture/virtual/scheduler.hpp"

namespace pm4::virtual_gpu {

struct Call {
  const std::shared_ptr<File>& file;  ///< Null for a sync file or a dma-buf.
  int descriptor;
  Lock& lock;

  bool wait(Clock::time_point deadline, const std::function<bool()>& condition) const {
    return Scheduler::get().wait(lock, deadline, condition);
  }
  bool wait(Clock::time_point deadline, const Fences& fences) const {
    return wait(deadline, [&] { return are_signalled(fences); });
  }
};

// core_ioctls.cpp
void get_version(const Call& call, drm_version& version);
void get_unique(const Call& call, drm_unique& unique);
void get_magic(const Call& call, drm_auth& auth);
void get_client(const Call& call, drm_client& client);
void get_capability(const Call& call, drm_get_cap& request);
void query_info(const Call& call, drm_amdgpu_info& query);

// buffer_ioctls.cpp
void create_buffer(const Call& call, drm_amdgpu_gem_create& request);
void wrap_user_memory(const Call& call, drm_amdgpu_gem_userptr& request);
void close_buffer(const Call& call, drm_gem_close& request);
void get_map_offset(const Call& call, drm_amdgpu_gem_mmap& request);
void* map_buffer(const File& file, const MapRequest& request);
void change_mapping(const Call& call, uapi::GemVa& request);
void wait_for_buffer(const Call& call, drm_amdgpu_gem_wait_idle& request);
void access_metadata(const Call& call, drm_amdgpu_gem_metadata& request);
void operate_on_buffer(const Call& call, drm_amdgpu_gem_op& request);
void export_buffer(const Call& call, drm_prime_handle& request);
void import_buffer(const Call& call, drm_prime_handle& request);
void name_buffer(const Call& call, drm_gem_flink& request);
void open_named_buffer(const Call& call, drm_gem_open& request);
void sync_dma_buf(const Call& call, dma_buf_sync& request);
void export_dma_buf_fences(const Call& call, dma_buf_export_sync_file& request);
void import_dma_buf_fence(const Call& call, dma_buf_import_sync_file& request);

// context_ioctls.cpp
void operate_on_context(const Call& call, drm_amdgpu_ctx& request);
void operate_on_vm(const Call& call, drm_amdgpu_vm& request);
void operate_on_buffer_list(const Call& call, drm_amdgpu_bo_list& request);
BufferList read_buffer_list(const File& file, const drm_amdgpu_bo_list_in& request);
void wait_for_job(const Call& call, drm_amdgpu_wait_cs& request);
void wait_for_jobs(const Call& call, drm_amdgpu_wait_fences& request);
void export_fence(const Call& call, drm_amdgpu_fence_to_handle& request);
/// For a priority above normal.
void require_sys_nice();

// submit_ioctl.cpp
void submit_job(const Call& call, drm_amdgpu_cs& request);

// sync_ioctls.cpp
void create_sync_object(const Call& call, drm_syncobj_create& request);
void destroy_sync_object(const Call& call, drm_syncobj_destroy& request);
void export_sync_object(const Call& call, uapi::SyncobjHandle& request);
void import_sync_object(const Call& call, uapi::SyncobjHandle& request);
void wait_for_sync_objects(const Call& call, drm_syncobj_wait& request);
void wait_for_timelines(const Call& call, drm_syncobj_timeline_wait& request);
void reset_sync_objects(const Call& call, drm_syncobj_array& request);
void signal_sync_objects(const Call& call, drm_syncobj_array& request);
void signal_timelines(const Call& call, drm_syncobj_timeline_array& request);
void query_timelines(const Call& call, drm_syncobj_timeline_array& request);
void transfer_fence(const Call& call, drm_syncobj_transfer& request);
void notify_by_eventfd(const Call& call, uapi::SyncobjEventfd& request);
void merge_sync_files(const Call& call, sync_merge_data& request);
void describe_sync_file(const Call& call, sync_file_info& request);
/// drm_syncobj_find_fence()
FencePtr find_fence(const Call& call, std::uint32_t handle, std::uint64_t point = 0, std::uint32_t flags = 0);

// user_queues.cpp
void operate_on_user_queue(const Call& call, userq::Queue& request);
void signal_from_user_queue(const Call& call, userq::Signal& request);
void wait_on_user_queue(const Call& call, userq::Wait& request);

}  // namespace pm4::virtual_gpu
