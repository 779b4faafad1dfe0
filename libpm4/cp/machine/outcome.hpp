#pragma once

// What the Machine reports.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "codec/effects/sync_effect.hpp"
#include "trace/trace.hpp"

namespace pm4::machine {

inline constexpr std::uint64_t kMostRounds = 1 << 20;
inline constexpr std::size_t kMostCaveats = 1000;

/// A packet that ran, or was about to.
struct Site {
  std::size_t job = 0;   ///< Job::number.
  std::size_t root = 0;  ///< Among those of the job's contents.
  Engine engine = Engine::Gfx;
  std::string_view name;  ///< Empty for the root itself, which no packet names.
  Dwords offset;          ///< From the start of its IB, stream or ring.
  std::optional<Address> va;
  /// In an IB that a packet called: that packet's address or, in a root that has none, its offset in dwords.
  std::optional<std::uint64_t> caller;

  friend bool operator==(const Site&, const Site&) = default;
};

/// Up to eight bytes of memory, and how they came to be.
struct Observed {
  std::optional<std::uint64_t> value;  ///< Empty if no packet or input gives all of them.
  std::optional<Site> writer;          ///< The last packet that wrote any of them, or that may have.
  /// A shader, the CPU or a packet that is not understood may have replaced `value`.
  bool is_doubted = false;

  bool is_known() const { return value && !is_doubted; }
};

/// A packet that its queue cannot get past.
struct Stuck {
  enum class Cause : std::uint8_t {
    Poll,       ///< `poll` does not pass on `found`.
    Counter,    ///< It waits for the constant engine, or that for the draw engine. `found` is the CE's lead.
    Rewind,     ///< Its valid bit is not set.
    Loop,       ///< It jumps back without end. `poll` and `found` are of the last condition, if there is one.
    LongLoop,   ///< It still jumps back after kMostRounds, or has made the job too long.
    TooDeep,    ///< It calls past kMaxCallDepth.
    BadPacket,  ///< It is damaged, or not one of this queue.
  };

  Cause cause = Cause::Poll;
  Site site;
  std::optional<Poll> poll;
  Observed found;
  Evidence evidence = Evidence::Exact;
};

struct Fault {
  Site site;
  Address address;  ///< The first byte that faults.
  spec::Access access = spec::Access::Read;
  bool is_read_only = false;  ///< It is mapped, but not for writing.
};

/// A reason why real hardware may do otherwise than the Machine did.
struct Caveat {
  enum class Kind : std::uint8_t {
    Wait,       ///< It waits for a value that is not known, and was taken to pass.
    Condition,  ///< It depends on a value that is not known.
    MissingIb,  ///< Its IB is not in the input, or a shader writes it. It was passed over.
    Opaque,     ///< What it does is not known.
    GaveUp,     ///< It polled for a limited time, and went on without what it waited for.
    Stale,      ///< It read memory before `other`, an earlier packet, had written it.
    Overtaken,  ///< It wrote memory that `other`, an earlier packet, reads or writes only afterwards.
    Fetched,    ///< It wrote over `other`, a later packet of its own IB, which was fetched before.
    Overlap,    ///< It copies what `other` copied, with nothing that makes SDMA wait for that.
    Register,   ///< It waits for a register, which the hardware may change, and was taken to pass.
  };

  Kind kind = Kind::Wait;
  Site site;
  std::optional<Address> address;
  std::optional<Site> other;  ///< For the first two, who made the value unknown.
  std::string_view reg;
  std::uint64_t count = 1;  ///< How often it happened at this packet.
};

}  // namespace pm4::machine
