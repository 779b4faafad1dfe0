#include "capture/tap/live_memory.hpp"

#include <algorithm>

namespace pm4::tap {

DwordView LiveMemory::read(Vmid /*vmid*/, Address va, Dwords size) const {
  va = Address{va.value() & ~std::uint64_t{3}};
  if (const auto after = starts_.upper_bound(va); after != starts_.begin()) {
    const BlockMemory::Block& block = blocks_[std::prev(after)->second];
    if (va.value() + to_bytes(size).count <= block.end()) {
      return block.dwords.view.slice(to_dwords(va - block.va).count, size.count);
    }
  }
  if (size > to_dwords(Bytes{pm4cap::kMaxRecordSize}) ||
      size_ + size > to_dwords(Bytes{pm4cap::kMaxSubmissionSize})) {
    is_over_limit_ = true;
    return {};
  }

  std::vector<std::uint32_t> dwords;
  while (dwords.size() < size.count) {
    const Dwords done{dwords.size()};
    if (!append_piece(va + done, size - done, dwords)) break;
  }
  if (dwords.empty()) return {};
  size_ += Dwords{dwords.size()};
  starts_[va] = blocks_.size();
  return blocks_.emplace_back(BlockMemory::Block{0, va, SharedDwords::from(std::move(dwords))}).dwords.view;
}

bool LiveMemory::is_mapped(Address va) const {
  const std::lock_guard lock{mutex_};
  return card_->find_mapping(va) != nullptr;
}

std::optional<std::uint64_t> LiveMemory::cpu_buffer_at(Address va) const {
  const std::lock_guard lock{mutex_};
  const Mapping* const mapping = card_->find_mapping(va);
  const std::shared_ptr<Buffer> buffer =
      mapping == nullptr ? nullptr : card_->find_buffer(mapping->buffer.handle);
  return buffer && buffer->is_cpu_mapped ? std::optional{buffer->info().id} : std::nullopt;
}

bool LiveMemory::peek(Address va, Dwords most, std::vector<std::uint32_t>& dwords) const {
  return cpu_buffer_at(va) && append_piece(va, most, dwords);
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
bool LiveMemory::append_piece(Address va, Dwords most, std::vector<std::uint32_t>& dwords) const {
  std::unique_lock lock{mutex_};
  const Mapping* const mapping = card_->find_mapping(va);
  if (mapping == nullptr) return false;
  const std::shared_ptr<Buffer> buffer = card_->find_buffer(mapping->buffer.handle);
  const Bytes offset = mapping->offset + (va - mapping->va);
  Dwords size = std::min(most, to_dwords(Bytes{mapping->end() - va.value()}));
  lock.unlock();

  if (!buffer || offset >= buffer->info().size) return false;
  // A mapping covers whole pages, and so may be longer than its buffer.
  size = std::min(size, to_dwords(buffer->info().size - offset));
  if (size.count == 0) return false;
  const std::size_t start = dwords.size();
  dwords.resize(start + size.count);
  if (buffer->read(offset, std::span{dwords}.subspan(start))) return true;
  dwords.resize(start);
  return false;
}

}  // namespace pm4::tap
