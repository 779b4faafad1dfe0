#pragma once

// Reading and checking what the program passes to an ioctl.

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <span>
#include <vector>

namespace pm4::virtual_gpu {

/// Ends an ioctl with an errno.
struct Refusal : std::exception {
  explicit Refusal(int number) : error(number) {}
  const char* what() const noexcept override { return std::strerror(error); }

  int error;
};

[[noreturn]] inline void refuse(int error) { throw Refusal{error}; }

inline void require(bool condition, int error = EINVAL) {
  if (!condition) refuse(error);
}

/// False if the program's pointer is bad, which the kernel too answers with an error and not a crash.
bool try_copy_in(void* to, std::uint64_t from, std::size_t size);
bool try_copy_out(std::uint64_t to, const void* from, std::size_t size);

template <class T>
T copy_in(std::uint64_t pointer) {
  T value{};
  require(try_copy_in(&value, pointer, sizeof value), EFAULT);
  return value;
}

template <class T>
std::vector<T> copy_in(std::uint64_t pointer, std::uint64_t count) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{64} << 20;
  require(count <= kMostBytes / sizeof(T), ENOMEM);
  std::vector<T> values(count);
  require(try_copy_in(values.data(), pointer, count * sizeof(T)), EFAULT);
  return values;
}

template <class T>
void copy_out(std::uint64_t pointer, std::span<const T> values) {
  require(try_copy_out(pointer, values.data(), values.size_bytes()), EFAULT);
}

}  // namespace pm4::virtual_gpu
