#include "capture/virtual/ioctls.hpp"
#include "capture/userq.hpp"

#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <exception>

#include "capture/virtual/handlers.hpp"
#include "capture/virtual/identity.hpp"

namespace pm4::virtual_gpu {
namespace {

using Handler = void (*)(const Call&, unsigned long request, std::uint64_t argument);

template <class T>
T argument_type(void (*)(const Call&, T&));

/// As drm_ioctl(): what the caller's version of the argument lacks is zero, and it is copied back even on
/// failure.
template <auto Function>
void with_copy(const Call& call, unsigned long request, std::uint64_t argument) {
  decltype(argument_type(Function)) copy;
  std::memset(&copy, 0, sizeof copy);
  const std::size_t size = std::min<std::size_t>(sizeof copy, _IOC_SIZE(request));
  if ((_IOC_DIR(request) & _IOC_WRITE) != 0) require(try_copy_in(&copy, argument, size), EFAULT);
  const auto copy_back = [&] {
    return (_IOC_DIR(request) & _IOC_READ) == 0 || try_copy_out(argument, &copy, size);
  };
  try {
    Function(call, copy);
  } catch (const Refusal&) {
    copy_back();
    throw;
  }
  require(copy_back(), EFAULT);
}

template <int Error>
void refused(const Call&, unsigned long, std::uint64_t) {
  refuse(Error);
}

Handler amdgpu_handler(unsigned number) {
  switch (number) {
    case DRM_AMDGPU_GEM_CREATE: return with_copy<create_buffer>;
    case DRM_AMDGPU_GEM_MMAP: return with_copy<get_map_offset>;
    case DRM_AMDGPU_CTX: return with_copy<operate_on_context>;
    case DRM_AMDGPU_BO_LIST: return with_copy<operate_on_buffer_list>;
    case DRM_AMDGPU_CS: return with_copy<submit_job>;
    case DRM_AMDGPU_INFO: return with_copy<query_info>;
    case DRM_AMDGPU_GEM_METADATA: return with_copy<access_metadata>;
    case DRM_AMDGPU_GEM_WAIT_IDLE: return with_copy<wait_for_buffer>;
    case DRM_AMDGPU_GEM_VA: return with_copy<change_mapping>;
    case DRM_AMDGPU_WAIT_CS: return with_copy<wait_for_job>;
    case DRM_AMDGPU_GEM_OP: return with_copy<operate_on_buffer>;
    case DRM_AMDGPU_GEM_USERPTR: return with_copy<wrap_user_memory>;
    case DRM_AMDGPU_WAIT_FENCES: return with_copy<wait_for_jobs>;
    case DRM_AMDGPU_VM: return with_copy<operate_on_vm>;
    case DRM_AMDGPU_FENCE_TO_HANDLE: return with_copy<export_fence>;
    case DRM_AMDGPU_SCHED: return refused<EACCES>;
    case userq::kQueueIoctl: return with_copy<operate_on_user_queue>;
    case userq::kSignalIoctl: return with_copy<signal_from_user_queue>;
    case userq::kWaitIoctl: return with_copy<wait_on_user_queue>;
    default: return refused<EINVAL>;
  }
}

/// Every file is authenticated, none is the master, and there is no display.
Handler card_handler(unsigned number) {
  switch (number) {
    case _IOC_NR(DRM_IOCTL_GET_UNIQUE): return with_copy<get_unique>;
    case _IOC_NR(DRM_IOCTL_GET_MAGIC): return with_copy<get_magic>;
    case _IOC_NR(DRM_IOCTL_GET_CLIENT): return with_copy<get_client>;
    case _IOC_NR(DRM_IOCTL_GEM_FLINK): return with_copy<name_buffer>;
    case _IOC_NR(DRM_IOCTL_GEM_OPEN): return with_copy<open_named_buffer>;
    case _IOC_NR(DRM_IOCTL_SET_VERSION):
    case _IOC_NR(DRM_IOCTL_AUTH_MAGIC):
    case _IOC_NR(DRM_IOCTL_SET_MASTER):
    case _IOC_NR(DRM_IOCTL_DROP_MASTER): return refused<EACCES>;
    default: return refused<EOPNOTSUPP>;
  }
}

Handler drm_handler(unsigned number, Role node) {
  if (number >= DRM_COMMAND_BASE && number < DRM_COMMAND_END)
    return amdgpu_handler(number - DRM_COMMAND_BASE);
  switch (number) {
    case _IOC_NR(DRM_IOCTL_VERSION): return with_copy<get_version>;
    case _IOC_NR(DRM_IOCTL_GET_CAP): return with_copy<get_capability>;
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE): return with_copy<close_buffer>;
    case _IOC_NR(DRM_IOCTL_PRIME_HANDLE_TO_FD): return with_copy<export_buffer>;
    case _IOC_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE): return with_copy<import_buffer>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE): return with_copy<create_sync_object>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY): return with_copy<destroy_sync_object>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD): return with_copy<export_sync_object>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE): return with_copy<import_sync_object>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT): return with_copy<wait_for_sync_objects>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET): return with_copy<reset_sync_objects>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL): return with_copy<signal_sync_objects>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT): return with_copy<wait_for_timelines>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_QUERY): return with_copy<query_timelines>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TRANSFER): return with_copy<transfer_fence>;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL): return with_copy<signal_timelines>;
    case uapi::kSyncobjEventfd: return with_copy<notify_by_eventfd>;
    default:
      if (number > uapi::kSyncobjEventfd + 1) return refused<EINVAL>;
      return node == Role::CardNode ? card_handler(number) : refused<EACCES>;
  }
}

Handler handler_for(unsigned long request, Role role) {
  if (role == Role::SyncFile && request == SYNC_IOC_MERGE) return with_copy<merge_sync_files>;
  if (role == Role::SyncFile && request == SYNC_IOC_FILE_INFO) return with_copy<describe_sync_file>;
  if (role == Role::DmaBuf && request == DMA_BUF_IOCTL_SYNC) return with_copy<sync_dma_buf>;
  if (role == Role::DmaBuf && request == DMA_BUF_IOCTL_EXPORT_SYNC_FILE)
    return with_copy<export_dma_buf_fences>;
  if (role == Role::DmaBuf && request == DMA_BUF_IOCTL_IMPORT_SYNC_FILE)
    return with_copy<import_dma_buf_fence>;
  if (Described{role}.is_node() && _IOC_TYPE(request) == DRM_IOCTL_BASE)
    return drm_handler(_IOC_NR(request), role);
  return refused<ENOTTY>;
}

/// Runs work(lock) as a system call: it is not cancelled, and changes errno only if it fails.
template <class Result>
Result as_system_call(Result failure, auto&& work) {
  int error = errno;
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  Result result = failure;
  try {
    require(Identity::get() != nullptr, ENODEV);
    Lock lock{Scheduler::get().mutex};
    result = work(lock);
  } catch (const Refusal& refusal) {
    error = refusal.error;
  } catch (const std::exception&) {
    error = ENOMEM;
  }
  pthread_setcancelstate(cancel_state, nullptr);
  errno = error;
  return result;
}

/// A descriptor that came from another process starts afresh here.
std::shared_ptr<File> file_of(const Described& node) {
  std::shared_ptr<File>& file = Scheduler::get().files[node.inode];
  if (!file) file = std::make_shared<File>(node.role);
  return file;
}

}  // namespace

int open_node(Role node, int flags) {
  return as_system_call(-1, [&](Lock&) {
    std::erase_if(Scheduler::get().files,
                  [](const auto& file) { return file.second->other_end.is_hung_up(); });
    SocketEnds ends = make_socket(node);
    file_of(describe(ends.given))->other_end = std::move(ends.kept);
    if ((flags & O_CLOEXEC) == 0) fcntl(ends.given, F_SETFD, 0);
    return ends.given;
  });
}

void* map_node(int descriptor, const MapRequest& request) {
  return as_system_call(MAP_FAILED,
                        [&](Lock&) { return map_buffer(*file_of(describe(descriptor)), request); });
}

std::optional<int> device_ioctl(int descriptor, unsigned long wide_request, void* argument) {
  const auto request = static_cast<unsigned>(wide_request);
  const unsigned type = _IOC_TYPE(request);
  if (type != DRM_IOCTL_BASE && type != SYNC_IOC_MAGIC && type != DMA_BUF_BASE) return std::nullopt;
  const Described described = describe(descriptor);
  if (described.role == Role::None) return std::nullopt;
  return as_system_call(-1, [&](Lock& lock) {
    const std::shared_ptr<File> file = described.is_node() ? file_of(described) : nullptr;
    handler_for(request, described.role)({file, descriptor, lock}, request,
                                         reinterpret_cast<std::uint64_t>(argument));
    return 0;
  });
}

}  // namespace pm4::virtual_gpu
