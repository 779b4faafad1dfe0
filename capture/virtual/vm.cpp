#include "capture/virtual/vm.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "capture/virtual/identity.hpp"

namespace pm4::virtual_gpu {
namespace {

std::optional<MappedMemory::Extent> extent_of(const Mapping& mapping, Buffer* buffer, Address va) {
  const Bytes rest{mapping.end() - va.value()};
  if (buffer == nullptr) return MappedMemory::Extent{.size = rest, .is_sparse = true};
  if ((mapping.access & (AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE)) == 0) return std::nullopt;
  if (buffer->user_memory() != 0 && !is_mapped_by_program(buffer->user_memory(), buffer->size()))
    return std::nullopt;
  return MappedMemory::Extent{.size = rest,
                              .is_writable = mapping.is_writable() && !buffer->is_read_only,
                              .bytes = buffer->bytes() + mapping.offset.count + (va - mapping.va).count};
}

}  // namespace

bool is_mapped_by_program(std::uint64_t address, std::uint64_t size) {
  return msync(reinterpret_cast<void*>(address), size, MS_ASYNC) == 0;
}

std::shared_ptr<Buffer> Vm::buffer_of(const Mapping& mapping) const {
  return mapping.buffer.handle == 0 ? nullptr : buffers_.at(mapping.buffer.handle).buffer;
}

std::shared_ptr<Buffer> Vm::buffer_at(Address va) const {
  const Mapping* const mapping = space_.find(va);
  return mapping == nullptr ? nullptr : buffer_of(*mapping);
}

void Vm::map(const Mapping& mapping, const std::shared_ptr<Buffer>& buffer) {
  space_.map(mapping);
  if (!buffer) return;
  Bound& bound = buffers_[mapping.buffer.handle];
  bound.buffer = buffer;
  bound.starts.insert(mapping.va);
}

void Vm::clear(Address va, Bytes size) {
  space_.clear(
      va, size,
      [&](const Mapping& removed) {
        if (!jobs_.empty()) retired_.push_back({removed, buffer_of(removed), *jobs_.rbegin()});
        if (removed.buffer.handle != 0) buffers_.at(removed.buffer.handle).starts.erase(removed.va);
      },
      [&](const Mapping& remnant) {
        if (remnant.buffer.handle != 0) buffers_.at(remnant.buffer.handle).starts.insert(remnant.va);
      });
  on_clear(va, size);
}

void Vm::clear_buffer(std::uint32_t handle) {
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) return;
  for (const std::set<Address>& starts = found->second.starts; !starts.empty();)
    clear(*starts.begin(), space_.find(*starts.begin())->size);
  buffers_.erase(found);
}

bool Vm::overlaps(Address va, Bytes size) const {
  const auto next = space_.mappings().lower_bound(va);
  return space_.find(va) != nullptr || (next != space_.mappings().end() && next->first - va < size);
}

void Vm::end_job(std::size_t job) {
  jobs_.erase(job);
  std::erase_if(retired_,
                [&](const Retired& each) { return jobs_.empty() || each.last_job < *jobs_.begin(); });
}

std::optional<MappedMemory::Extent> Vm::translate(Address va, std::size_t job) const {
  for (const Retired& each : retired_) {
    if (job <= each.last_job && va >= each.mapping.va && va.value() < each.mapping.end())
      return extent_of(each.mapping, each.buffer.get(), va);
  }
  const Mapping* const mapping = space_.find(va);
  return mapping == nullptr ? std::nullopt : extent_of(*mapping, buffer_of(*mapping).get(), va);
}

void JobMemory::store(Address va, std::uint64_t value) const {
  const std::optional<Extent> extent = find(va);
  if (extent && extent->bytes != nullptr && extent->is_writable && extent->size.count >= sizeof value)
    std::memcpy(extent->bytes, &value, sizeof value);
}

bool JobMemory::measure(Store what, Address va) const {
  constexpr std::uint64_t kIsWritten = std::uint64_t{1} << 63;
  const Identity& identity = *Identity::get();
  switch (what) {
    case Store::Clock: store(va, identity.clock()); break;
    case Store::Occlusion:
      for (unsigned backend = 0; backend < 32; ++backend) {
        if ((identity.device.enabled_rb_pipes_mask >> backend & 1) != 0)
          store(va + Bytes{16U * backend}, kIsWritten);
      }
      break;
    case Store::Statistics:
      // GFX11 adds the three of task and mesh shaders.
      for (unsigned i = 0; i < (identity.gpu.generation >= Generation::Gfx11 ? 14U : 11U); ++i)
        store(va + Bytes{8U * i}, 0);
      break;
    case Store::Streamout:
      store(va, kIsWritten);
      store(va + Bytes{8}, kIsWritten);
      break;
    default: return false;
  }
  return true;
}

}  // namespace pm4::virtual_gpu
