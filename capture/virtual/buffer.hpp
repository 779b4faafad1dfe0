#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "capture/virtual/descriptors.hpp"
#include "capture/virtual/fence.hpp"
#include "capture/virtual/uapi.hpp"

namespace pm4::virtual_gpu {

/// The arguments of mmap().
struct MapRequest {
  void* address;
  std::size_t size;
  int protection;
  int flags;
  std::uint64_t offset;
};

/// A buffer object. Its memory is zeros at first, costs nothing until it is touched, and lasts as long as any
/// mapping.
class Buffer : public std::enable_shared_from_this<Buffer> {
 public:
  /// What goes with it to another process.
  struct Description {
    drm_amdgpu_gem_create_in created{};
    decltype(drm_amdgpu_gem_metadata::data) metadata{};
  };
  struct Use {
    FencePtr fence;
    const void* owner;  ///< The open file that submitted it, or null. A file does not wait for its own.
    bool writes;
  };

  explicit Buffer(const drm_amdgpu_gem_create_in& created, std::uint64_t user_memory = 0);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  std::uint64_t size() const { return description_.created.bo_size; }
  const drm_amdgpu_gem_create_in& created() const { return description_.created; }
  bool has_flag(std::uint64_t flag) const { return (created().domain_flags & flag) != 0; }
  const Description& description() const { return description_; }
  void describe_as(const Description& description);
  /// The program's address, for a buffer that wraps its memory. That may have been unmapped since.
  std::uint64_t user_memory() const { return user_memory_; }
  bool is_read_only = false;
  std::uint32_t global_name = 0;

  std::byte* bytes();
  void* map(const MapRequest& request);

  int export_descriptor(bool closes_on_exec);
  static std::shared_ptr<Buffer> import_descriptor(int descriptor);

  void add_use(const Use& use);
  /// The unfinished work that a reader, or a writer, has to wait for.
  Fences pending(bool to_write, const void* except = nullptr) const;

  /// The bytes of all buffers that prefer the domain.
  static std::uint64_t usage(std::uint32_t domain, std::uint64_t flags = 0);

 private:
  void count(bool is_added) const;
  void move_to(int file);

  Description description_;
  std::uint64_t user_memory_;
  std::byte* bytes_ = nullptr;
  KeptDescriptor file_;  ///< Once it is shared.
  ino_t inode_ = 0;
  std::vector<Use> uses_;
};

}  // namespace pm4::virtual_gpu
