// The one function of libc that the tap replaces. Newer drivers bypass libdrm, but all of them come here.

#include <amdgpu_drm.h>

#include <cstdarg>

#include "capture/tap/handlers.hpp"
#include "capture/userq.hpp"

namespace pm4::tap {
namespace {

using Handler = int (*)(const Call&);

/// By type and number only: the size and direction of a request differ between versions of the headers.
Handler handler_of(unsigned long request) {
  if (_IOC_TYPE(request) != DRM_IOCTL_BASE) return nullptr;
  switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE): return close_buffer;
    case DRM_COMMAND_BASE + DRM_AMDGPU_GEM_CREATE: return create_buffer;
    case DRM_COMMAND_BASE + DRM_AMDGPU_GEM_USERPTR: return wrap_user_memory;
    case DRM_COMMAND_BASE + DRM_AMDGPU_GEM_MMAP: return map_for_cpu;
    case DRM_COMMAND_BASE + DRM_AMDGPU_GEM_VA: return map_for_gpu;
    case DRM_COMMAND_BASE + DRM_AMDGPU_CS: return submit;
    case DRM_COMMAND_BASE + userq::kQueueIoctl: return manage_user_queue;
    case DRM_COMMAND_BASE + userq::kSignalIoctl: return signal_user_queue;
    case DRM_COMMAND_BASE + userq::kWaitIoctl: return wait_on_user_queue;
    default: return nullptr;
  }
}

int intercept(int descriptor, unsigned long request, void* argument) {
  const Handler handler = handler_of(request);
  const bool is_watched = handler != nullptr && argument != nullptr && !Guard::is_inside();
  Session* const session = is_watched ? Session::active() : nullptr;
  if (session == nullptr) return next_ioctl(descriptor, request, argument);
  return handler({*session, descriptor, request, argument});
}

}  // namespace
}  // namespace pm4::tap

extern "C" [[gnu::visibility("default")]] int ioctl(int descriptor, unsigned long request, ...) noexcept {
  std::va_list arguments;
  va_start(arguments, request);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  return pm4::tap::intercept(descriptor, request, argument);
}
