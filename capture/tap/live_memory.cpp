#include "capture/tap/live_memory.hpp"

#include <algorithm>

#include "capture/tap/locks.hpp"
#include "capture/tap/system.hpp"
#include "trace/walker.hpp"

namespace pm4::tap {

DwordView LiveMemory::read(Vmid /*vmid*/, Address va, Dwords size) const {
  va = Address{va.value() & ~std::uint64_t{3}};
  if (const auto after = starts_.upper_bound(va); after != starts_.begin()) {
    const BlockMemory::Block& block = blocks_[std::prev(after)->second];
    if (va.value() + to_bytes(size).count <= block.end()) {
      return block.dwords.view.slice(to_dwords(va - block.va).count, size.count);
    }
  }
  size = std::min(size, kMaxIbSize);
  if (size_ + size > to_dwords(Bytes{pm4cap::kMaxSubmissionSize})) {
    is_over_limit_ = true;
    return {};
  }

  const std::shared_ptr<std::uint32_t[]> owner = std::make_unique_for_overwrite<std::uint32_t[]>(size.count);
  const std::span copy{owner.get(), size.count};
  fault_in(copy);
  Dwords done;
  while (done < size) {
    const Dwords piece = read_piece(va + done, copy.subspan(done.count));
    if (piece.count == 0) break;
    done += piece;
  }
  if (done.count == 0) return {};
  size_ += done;
  starts_[va] = blocks_.size();
  return blocks_.emplace_back(BlockMemory::Block{0, va, {{copy.first(done.count)}, owner}}).dwords.view;
}

bool LiveMemory::is_mapped(Address va) const {
  const auto lock = hold(Lock::Cards);
  return card_->find_mapping(va) != nullptr;
}

std::optional<std::uint64_t> LiveMemory::buffer_at(Address va) const {
  const auto lock = hold(Lock::Cards);
  const Mapping* const mapping = card_->find_mapping(va);
  return mapping != nullptr ? std::optional{mapping->buffer.id} : std::nullopt;
}

std::optional<std::uint64_t> LiveMemory::cpu_buffer_at(Address va) const {
  const auto lock = hold(Lock::Cards);
  const Mapping* const mapping = card_->find_mapping(va);
  const std::shared_ptr<Buffer> buffer =
      mapping == nullptr ? nullptr : card_->find_buffer(mapping->buffer.handle);
  return buffer && buffer->is_cpu_mapped ? std::optional{buffer->info().id} : std::nullopt;
}

bool LiveMemory::peek(Address va, Dwords most, std::vector<std::uint32_t>& dwords) const {
  if (!cpu_buffer_at(va)) return false;
  const std::size_t start = dwords.size();
  dwords.resize(start + most.count);
  dwords.resize(start + read_piece(va, std::span{dwords}.subspan(start)).count);
  return dwords.size() > start;
}

void LiveMemory::keep(Address va, std::vector<std::uint32_t> dwords) {
  if (size_ + Dwords{dwords.size()} > to_dwords(Bytes{pm4cap::kMaxSubmissionSize})) {
    is_over_limit_ = true;
    return;
  }
  size_ += Dwords{dwords.size()};
  blocks_.push_back({0, va, SharedDwords::from(std::move(dwords))});
}

/// Copies from the one mapping that holds `va`. An IB may run on into the next.
Dwords LiveMemory::read_piece(Address va, std::span<std::uint32_t> into) const {
  auto lock = hold(Lock::Cards);
  const Mapping* const mapping = card_->find_mapping(va);
  if (mapping == nullptr) return {};
  const std::shared_ptr<Buffer> buffer = card_->find_buffer(mapping->buffer.handle);
  const Bytes offset = mapping->offset + (va - mapping->va);
  Dwords size = std::min(Dwords{into.size()}, to_dwords(Bytes{mapping->end() - va.value()}));
  lock.unlock();

  if (!buffer || offset >= buffer->info().size) return {};
  // A mapping covers whole pages, and so may be longer than its buffer.
  size = std::min(size, to_dwords(buffer->info().size - offset));
  return buffer->read(offset, into.first(size.count)) ? size : Dwords{};
}

}  // namespace pm4::tap
