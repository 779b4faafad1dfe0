#pragma once

// What it takes to run a packet, beyond the effects that every analysis reads. It comes from the same files.

#include <cstdint>
#include <optional>

#include "codec/effects/effects.hpp"

namespace pm4 {

/// How much of a packet the PFP does, ahead of the packets that the ME has yet to run.
enum class Early : std::uint8_t { Nothing, Reads, All };

/// A comparison that decides something.
struct Comparison {
  enum class Use : std::uint8_t {
    Decides,     ///< Whether the packet skips, branches or writes.
    Waits,       ///< The packet is repeated until it holds.
    Predicates,  ///< Whether later packets with the predicate bit run.
  };

  Use use = Use::Decides;
  std::optional<Poll> poll;
  std::optional<bool> holds;  ///< If the packet itself settles it. With neither, it cannot be worked out.
};

/// Where data is that is not in memory or in the packet.
enum class Store : std::uint8_t {
  Gds,
  ConstantRam,
  Register,
  Returned,  ///< By the last atomic.
  // What the GPU measures.
  Clock,       ///< 64 bits.
  Occlusion,   ///< 64 bits for each render backend, 16 bytes apart. Bit 63 says that they are written.
  Statistics,  ///< The pipeline's counters, of 64 bits each.
  Streamout,   ///< Two counts of 64 bits, with the same bit 63.
};

struct StorePlace {
  Store store = Store::Gds;
  std::uint64_t offset = 0;  ///< In bytes, but for a register.
};

/// A write to GDS or the constant engine's RAM.
struct StoreWrite {
  StorePlace place;
  Bytes size;
  Content content;
};

/// A copy of rows of bytes.
struct BoxCopy {
  struct Side {
    Address first;
    Bytes pitch;
    Bytes slice_pitch;
  };

  Side from;
  Side to;
  Bytes row;
  std::uint64_t rows = 0;
  std::uint64_t slices = 0;
};

/// On how many batches the constant engine is ahead of the draw engine.
struct CounterEffect {
  bool resets = false;
  std::int64_t adds = 0;
  bool awaits_lead = false;
  std::optional<std::uint64_t> awaits_below;
};

/// Where an indirect draw or dispatch finds its sizes.
struct IndirectArguments {
  Address va;
  bool is_offset = false;  ///< From Base::Arguments.
  Dwords size;             ///< Of one draw or grid.
  std::uint64_t most = 1;
  Bytes stride;
  std::optional<Address> count;  ///< Without it, there are `most`.
};

struct Execution {
  Early early = Early::Nothing;
  bool is_unmodelled = false;  ///< It writes memory that its accesses do not give.
  std::optional<Comparison> comparison;
  std::optional<StorePlace> source;  ///< Of what the packet writes.
  std::optional<StoreWrite> store;
  std::optional<BoxCopy> box;
  std::optional<CounterEffect> counter;
  std::optional<IndirectArguments> arguments;
};

/// The packet is undamaged.
Execution execution_of(const Packet& packet);

}  // namespace pm4
