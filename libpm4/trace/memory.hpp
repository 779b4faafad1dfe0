#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <pm4/packet.hpp>
#include <pm4/units.hpp>

namespace pm4 {

/// Names a GPU address space. Sources that know only one address space use 0.
using Vmid = std::uint8_t;

/// GPU memory, as far as a source has it.
class Memory {
 public:
  virtual ~Memory() = default;

  /// The dwords at `va`: `size` of them, or fewer, or none if the source lacks them. What is missing is
  /// never made up. The view lives as long as this object.
  virtual DwordView read(Vmid vmid, Address va, Dwords size) const = 0;
  /// Where read() gives nothing: how many dwords from `va` on it surely lacks, from 1 to `most`.
  virtual Dwords gap(Vmid /*vmid*/, Address /*va*/, Dwords /*most*/) const { return Dwords{1}; }
  /// How much the source holds, which bounds how much work is reasonable.
  virtual Dwords size() const = 0;
};

/// Dwords and whatever keeps them alive.
struct SharedDwords {
  DwordView view;
  std::shared_ptr<const void> owner;

  /// `unknown` is empty or has one byte per dword.
  static SharedDwords from(std::vector<std::uint32_t> dwords, std::vector<std::uint8_t> unknown = {});
};

/// Memory made of saved blocks. Blocks that touch read as one; where they overlap, the first given wins.
class BlockMemory final : public Memory {
 public:
  struct Block {
    Vmid vmid = 0;
    Address va;
    SharedDwords dwords;

    /// One past the last byte. It may need 49 bits.
    std::uint64_t end() const { return va.value() + dwords.view.dwords.size_bytes(); }
  };

  BlockMemory() = default;
  explicit BlockMemory(std::vector<Block> blocks);

  DwordView read(Vmid vmid, Address va, Dwords size) const override;
  Dwords gap(Vmid vmid, Address va, Dwords most) const override;
  Dwords size() const override { return size_; }
  /// Sorted and apart.
  const std::vector<Block>& blocks() const { return blocks_; }

 private:
  std::vector<Block> blocks_;
  Dwords size_;
};

}  // namespace pm4
