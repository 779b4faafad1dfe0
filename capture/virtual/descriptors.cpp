#include "capture/virtual/descriptors.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>

#include "capture/virtual/arguments.hpp"

namespace pm4::virtual_gpu {
namespace {

/// Sticky, and executable by the group alone: no real file has it. The bits of others hold the role.
constexpr mode_t kMarkedMode = S_ISVTX | S_IRUSR | S_IWUSR | S_IXGRP;

void mark(int descriptor, Role role) { fchmod(descriptor, kMarkedMode | static_cast<mode_t>(role)); }

}  // namespace

Role role_of_mode(mode_t mode) {
  if ((mode & ALLPERMS & ~mode_t{S_IRWXO}) != kMarkedMode) return Role::None;
  const auto role = static_cast<Role>(mode & S_IRWXO);
  return role <= Role::DmaBuf && (role <= Role::SyncFile ? S_ISSOCK(mode) : S_ISREG(mode)) ? role
                                                                                           : Role::None;
}

Described describe(int descriptor) {
  const int error = errno;
  struct statx status{};
  const bool is_open =
      descriptor >= 0 &&
      syscall(SYS_statx, descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status) == 0;
  errno = error;
  return is_open ? Described{role_of_mode(status.stx_mode), status.stx_ino, status.stx_size} : Described{};
}

KeptDescriptor::KeptDescriptor(int original)
    : number_(fcntl(original, F_DUPFD_CLOEXEC, kHighDescriptor + 16)) {
  if (number_ < 0) number_ = fcntl(original, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  require(number_ >= 0, errno);
  identity_ = FileIdentity::of(number_);
}

KeptDescriptor& KeptDescriptor::operator=(KeptDescriptor&& other) noexcept {
  std::swap(number_, other.number_);
  std::swap(identity_, other.identity_);
  return *this;
}

KeptDescriptor::~KeptDescriptor() { const FileDescriptor closed{get()}; }

int KeptDescriptor::get() const {
  return number_ >= 0 && FileIdentity::of(number_) == identity_ ? number_ : -1;
}

int KeptDescriptor::give(bool closes_on_exec) const {
  const int duplicate = fcntl(get(), closes_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
  require(duplicate >= 0, errno);
  return duplicate;
}

bool KeptDescriptor::is_hung_up() const {
  pollfd watched{.fd = get()};
  return poll(&watched, 1, 0) > 0 && (watched.revents & POLLHUP) != 0;
}

SocketEnds make_socket(Role role) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) refuse(errno);
  const FileDescriptor other{ends[1]};
  mark(ends[0], role);
  try {
    return {ends[0], KeptDescriptor{*other}};
  } catch (const Refusal&) {
    close(ends[0]);
    throw;
  }
}

KeptDescriptor make_memory_file(Role role, std::uint64_t size) {
  const FileDescriptor file{memfd_create("pm4 virtual device", MFD_CLOEXEC)};
  if (!file || ftruncate(*file, static_cast<off_t>(size)) != 0) refuse(errno);
  mark(*file, role);
  return KeptDescriptor{*file};
}

}  // namespace pm4::virtual_gpu
