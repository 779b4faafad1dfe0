#pragma once

#include <map>
#include <optional>
#include <vector>

#include "capture/tap/card.hpp"
#include "trace/memory.hpp"

namespace pm4::tap {

/// The program's GPU memory during one submission. A read copies from the live buffers, and the copy is kept.
class LiveMemory final : public Memory {
 public:
  explicit LiveMemory(std::shared_ptr<const Card> card) : card_(std::move(card)) {}

  DwordView read(Vmid vmid, Address va, Dwords size) const override;
  Dwords size() const override { return size_; }

  // For memory that is saved on a guess, or whose size shows only as it is read.

  bool is_mapped(Address va) const;
  /// The BufferInfo::id of the buffer that holds `va`.
  std::optional<std::uint64_t> buffer_at(Address va) const;
  /// Likewise, if the driver has mapped that for the CPU.
  std::optional<std::uint64_t> cpu_buffer_at(Address va) const;
  /// Appends up to `most` dwords of such a buffer, and keeps no copy. False if there are none.
  bool peek(Address va, Dwords most, std::vector<std::uint32_t>& dwords) const;
  void keep(Address va, std::vector<std::uint32_t> dwords);

  /// All that has been read.
  const std::vector<BlockMemory::Block>& blocks() const { return blocks_; }
  /// Whether a read was refused because the submission had grown too large to store.
  bool is_over_limit() const { return is_over_limit_; }

 private:
  Dwords read_piece(Address va, std::span<std::uint32_t> into) const;

  std::shared_ptr<const Card> card_;
  mutable std::vector<BlockMemory::Block> blocks_;
  mutable std::map<Address, std::size_t> starts_;
  mutable Dwords size_;
  mutable bool is_over_limit_ = false;
};

}  // namespace pm4::tap
