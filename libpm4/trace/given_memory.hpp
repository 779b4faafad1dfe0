#pragma once

// Memory that a user states, in a text or beside an input.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "support/address_range.hpp"
#include "trace/buffer_map.hpp"
#include "trace/trace.hpp"

namespace pm4 {

/// Dwords at an address that is a multiple of 4, in every VMID.
struct GivenBlock {
  Address va;
  Dwords size;
  std::optional<SharedDwords> dwords;  ///< Zeros without them.
  std::size_t time = 0;
};

/// Where blocks overlap, a reader sees the last of those up to its time, or else the first of the later ones.
class GivenBlocks {
 public:
  /// They are in order of time.
  explicit GivenBlocks(std::vector<GivenBlock> blocks);

  /// The number of the block that is seen at `va`.
  std::optional<std::size_t> find(Address va, std::size_t time) const;
  /// These two are as Memory's, but a read ends with its block.
  DwordView read(Address va, Dwords size, std::size_t time) const;
  Dwords gap(Address va, Dwords most) const;

 private:
  std::vector<GivenBlock> blocks_;
  BufferMap history_;  ///< A buffer's id is the number of its block.
  std::vector<Address> starts_;
};

/// The blocks as they are at one time. `size` is what it counts as holding.
std::shared_ptr<const Memory> memory_at(std::shared_ptr<const GivenBlocks> blocks, std::size_t time,
                                        Dwords size);

/// Memories on top of each other, the first uppermost. A read carries on from one into another.
class LayeredMemory final : public Memory {
 public:
  /// Any may be null.
  explicit LayeredMemory(std::vector<std::shared_ptr<const Memory>> layers);

  DwordView read(Vmid vmid, Address va, Dwords size) const override;
  Dwords gap(Vmid vmid, Address va, Dwords most) const override;
  Dwords size() const override;

 private:
  DwordView read_piece(Vmid vmid, Address va, Dwords size) const;

  std::vector<std::shared_ptr<const Memory>> layers_;
  mutable std::mutex mutex_;
  mutable std::map<std::tuple<Vmid, Address, Dwords>, SharedDwords> joined_;
  mutable Dwords joined_size_;
};

/// Puts `blocks` over the memory of every submission, and zeros under it in `mapped`. If the trace has a
/// buffer map, or `mapped` gives it one, all that its memory holds is mapped too.
void give_memory(Trace& trace, std::vector<GivenBlock> blocks, std::span<const AddressRange> mapped);

/// Adds to the buffer map of every device.
void declare_mapped(Trace& trace, std::span<const AddressRange> ranges);

}  // namespace pm4
