// Preloaded between the tap and the virtual device, this gives the answers of a real kernel that the virtual
// device never gives. A CS ioctl's `flags` say how to answer it: with that errno, or by killing the process.

#include <amdgpu_drm.h>
#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstring>

namespace {

constexpr unsigned kKill = 0xffff;
constexpr unsigned kUserQueue = DRM_COMMAND_BASE + 0x16;

int submit(drm_amdgpu_cs& call) {
  static std::atomic<std::uint64_t> sequence = 100;
  if (call.in.flags == kKill) std::raise(SIGKILL);
  if (call.in.flags != 0) {
    errno = static_cast<int>(call.in.flags);
    return -1;
  }
  call.out.handle = sequence++;
  return 0;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int ioctl(int descriptor, unsigned long request, ...) noexcept {
  std::va_list arguments;
  va_start(arguments, request);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);

  if (request == DRM_IOCTL_AMDGPU_CS) return submit(*static_cast<drm_amdgpu_cs*>(argument));
  // USERQ, USERQ_SIGNAL and USERQ_WAIT. A new queue's id is the 1 that asked for it.
  if (_IOC_TYPE(request) == DRM_IOCTL_BASE && _IOC_NR(request) - kUserQueue < 3) return 0;
  if (request == DRM_IOCTL_AMDGPU_GEM_USERPTR) static_cast<drm_amdgpu_gem_userptr*>(argument)->handle = 5000;
  const auto next = reinterpret_cast<int (*)(int, unsigned long, ...)>(dlsym(RTLD_NEXT, "ioctl"));
  const int result = next(descriptor, request, argument);
  if (request == DRM_IOCTL_VERSION) {
    const auto& version = *static_cast<drm_version*>(argument);
    if (version.desc != nullptr) std::memset(version.desc, 'k', version.desc_len);
  }
  return result;
}
