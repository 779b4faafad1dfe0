#pragma once

// What the device gives out as descriptors are sockets and memory files. Their mode says what each stands
// for, so they keep their meaning through dup(), fork() and a passage to another process.

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

#include "capture/file_descriptor.hpp"

namespace pm4::virtual_gpu {

enum class Role : std::uint8_t { None, RenderNode, CardNode, SyncFile, SyncObject, DmaBuf };

struct Described {
  Role role = Role::None;
  ino_t inode = 0;
  std::uint64_t size = 0;

  bool is_node() const { return role == Role::RenderNode || role == Role::CardNode; }
};

Role role_of_mode(mode_t mode);
/// Takes no lock, and leaves errno as it was.
Described describe(int descriptor);

/// A descriptor that the device keeps. The program may close it, and use its number for something else.
class KeptDescriptor {
 public:
  KeptDescriptor() = default;
  /// Keeps a duplicate.
  explicit KeptDescriptor(int original);
  KeptDescriptor(KeptDescriptor&& other) noexcept { *this = std::move(other); }
  KeptDescriptor& operator=(KeptDescriptor&& other) noexcept;
  ~KeptDescriptor();

  /// Negative if it is gone.
  int get() const;
  /// A duplicate for the program.
  int give(bool closes_on_exec = true) const;
  /// Whether all descriptors of a socket's other end are closed.
  bool is_hung_up() const;

 private:
  int number_ = -1;
  std::optional<FileIdentity> identity_;
};

struct SocketEnds {
  int given;
  KeptDescriptor kept;
};

SocketEnds make_socket(Role role);
KeptDescriptor make_memory_file(Role role, std::uint64_t size);

}  // namespace pm4::virtual_gpu
