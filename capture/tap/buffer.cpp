#include "capture/tap/buffer.hpp"

#include <amdgpu_drm.h>
#include <sys/mman.h>

#include <cstring>
#include <utility>

#ifdef __x86_64__
#include <smmintrin.h>
#endif

#include "capture/tap/locks.hpp"
#include "capture/tap/system.hpp"

namespace pm4::tap {
namespace {

#ifdef __x86_64__
/// An ordinary load from write-combined memory is a bus transaction of its own; a streaming load fetches the
/// whole cache line.
[[gnu::target("sse4.1")]] void stream(std::uint32_t* from, std::span<std::uint32_t> into) {
  constexpr std::size_t kStep = sizeof(__m128i) / sizeof(std::uint32_t);
  _mm_mfence();
  std::size_t i = 0;
  for (; i < into.size() && reinterpret_cast<std::uintptr_t>(from + i) % sizeof(__m128i) != 0; ++i)
    into[i] = from[i];
  for (; i + kStep <= into.size(); i += kStep) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(&into[i]),
                     _mm_stream_load_si128(reinterpret_cast<__m128i*>(from + i)));
  }
  for (; i < into.size(); ++i) into[i] = from[i];
}
#endif

void copy_uncached(std::uint32_t* from, std::span<std::uint32_t> into) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.1")) return stream(from, into);
#endif
  std::memcpy(into.data(), from, into.size_bytes());
}

}  // namespace

Buffer::~Buffer() {
  if (!mapped_.empty()) munmap(mapped_.data(), mapped_.size_bytes());
}

std::span<std::uint32_t> Buffer::dwords() {
  const auto lock = hold(Lock::Mappings);
  const std::optional<int> descriptor = std::exchange(descriptor_, std::nullopt);
  // Touching a buffer that another device exported raises SIGBUS, so only those of known domain are mapped.
  const bool is_mappable = (info_.domains & (BufferInfo::kGtt | BufferInfo::kVram)) != 0 &&
                           (info_.flags & AMDGPU_GEM_CREATE_NO_CPU_ACCESS) == 0;
  if (!descriptor || !is_mappable) return mapped_;
  drm_amdgpu_gem_mmap request{};
  request.in.handle = info_.handle;
  if (next_ioctl(*descriptor, DRM_IOCTL_AMDGPU_GEM_MMAP, &request) != 0) return {};
  void* const memory = mmap64(nullptr, info_.size.count, PROT_READ | PROT_WRITE, MAP_SHARED, *descriptor,
                              static_cast<off64_t>(request.out.addr_ptr));
  if (memory != MAP_FAILED) mapped_ = {static_cast<std::uint32_t*>(memory), to_dwords(info_.size).count};
  return mapped_;
}

bool Buffer::read(Bytes offset, std::span<std::uint32_t> into) {
  if (offset > info_.size || Bytes{into.size_bytes()} > info_.size - offset) return false;
  if (user_memory_ != 0) {
    const iovec from{reinterpret_cast<void*>(user_memory_ + offset.count), into.size_bytes()};
    const iovec to{into.data(), into.size_bytes()};
    return copy_from_program({&from, 1}, {&to, 1});
  }
  const std::span<std::uint32_t> all = dwords();
  if (!all.empty()) copy_uncached(all.data() + to_dwords(offset).count, into);
  return !all.empty();
}

void Buffer::forget_handle() {
  const auto lock = hold(Lock::Mappings);
  descriptor_.reset();
}

}  // namespace pm4::tap
