// Preloaded, this kills its process at a chosen step of the changes that it makes to files. The program calls
// kill_switch_arm(N), and the Nth write, rename or unlink after that is the last. A write is cut in half.

#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include <fcntl.h>

namespace {

int steps_left = 0;

bool is_last_step() { return steps_left > 0 && --steps_left == 0; }

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones.
extern "C" {

void kill_switch_arm(int steps) { steps_left = steps; }

ssize_t write(int descriptor, const void* bytes, size_t size) {
  if (descriptor <= STDERR_FILENO || !is_last_step()) return syscall(SYS_write, descriptor, bytes, size);
  // The kernel never tears a write within one page, such as that of a file's head.
  if (lseek(descriptor, 0, SEEK_CUR) != 0) syscall(SYS_write, descriptor, bytes, size / 2);
  return std::raise(SIGKILL);
}

int rename(const char* from, const char* to) noexcept {
  return is_last_step() ? std::raise(SIGKILL) : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char* path) noexcept {
  return is_last_step() ? std::raise(SIGKILL) : unlinkat(AT_FDCWD, path, 0);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
