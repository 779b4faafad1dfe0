#include "capture/virtual/arguments.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <cstring>

namespace pm4::virtual_gpu {
namespace {

/// Some sandboxes forbid the call. There, only a null pointer is caught.
bool finish_copy(ssize_t copied, void* to, const void* from, std::size_t size) {
  if (copied >= 0 || errno == EFAULT) return static_cast<std::size_t>(copied) == size;
  if (to == nullptr || from == nullptr) return false;
  std::memcpy(to, from, size);
  return true;
}

}  // namespace

bool try_copy_in(void* to, std::uint64_t from, std::size_t size) {
  const iovec ours{to, size};
  const iovec theirs{reinterpret_cast<void*>(from), size};
  return size == 0 ||
         finish_copy(process_vm_readv(gettid(), &ours, 1, &theirs, 1, 0), to, theirs.iov_base, size);
}

bool try_copy_out(std::uint64_t to, const void* from, std::size_t size) {
  const iovec ours{const_cast<void*>(from), size};
  const iovec theirs{reinterpret_cast<void*>(to), size};
  return size == 0 ||
         finish_copy(process_vm_writev(gettid(), &ours, 1, &theirs, 1, 0), theirs.iov_base, from, size);
}

}  // namespace pm4::virtual_gpu
