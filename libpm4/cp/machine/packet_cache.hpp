#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "codec/effects/execution.hpp"
#include "cp/processor.hpp"

namespace pm4::machine {

/// All that a packet decides by itself.
struct PacketFacts {
  Effects effects;
  Execution execution;
  bool only_prefetches = false;
  bool awaits_dma = false;  ///< Before it reads.
  bool loads_registers = false;
};

/// A driver writes the same packets in each frame, and the PFP and the ME both look at each.
class PacketCache {
 public:
  /// The result lasts until the next call.
  const PacketFacts& of(const Packet& packet);

 private:
  static constexpr std::size_t kLongest = 10;
  static constexpr unsigned kBits = 11;

  struct Entry {
    Queue queue = Queue::Gfx;
    std::size_t size = 0;
    std::array<std::uint32_t, kLongest> dwords{};  ///< The data of its accesses is a view of these.
    PacketFacts facts;
  };

  std::vector<std::unique_ptr<Entry>> entries_{std::size_t{1} << kBits};
  PacketFacts last_;
};

}  // namespace pm4::machine
