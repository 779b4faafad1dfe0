#pragma once

// Whether a wait passes, and what ends it. Every analysis takes its answer from here.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "cp/memory_state.hpp"

namespace pm4 {

/// pws_count has six bits.
inline constexpr std::size_t kLongestPwsDistance = 64;

struct Wait {
  /// By the packets before it.
  enum class Outcome : std::uint8_t {
    Passes,   ///< `signal` wrote a value that passes, or is the event that it counts to.
    MayPass,  ///< A packet wrote there, but its value is not known.
    Blocked,  ///< `signal` left `value` there, which fails.
    Outside,  ///< It waits for a register, or for what no packet before it has written.
    Never,    ///< No value passes.
  };

  PacketLink packet;
  std::size_t ib = 0;       ///< Ib::ordinal.
  std::uint32_t queue = 0;  ///< This and the address space are as the Processor numbers them.
  std::size_t space = 0;
  Root::Kind root = Root::Kind::Ib;  ///< Ib::kind().
  bool is_conditional = false;
  std::optional<Poll> poll;  ///< Empty for a pixel wait sync.
  Outcome outcome = Outcome::Outside;
  /// Exact if no shader, write in flight, other queue, condition or missing packet bears on the outcome.
  Evidence evidence = Evidence::Inferred;
  std::optional<Writer> signal;
  std::optional<std::uint64_t> value;  ///< Of the bits that it looks at.
  bool is_fresh = false;         ///< Its own queue wrote that, unconditionally, with no work or gap since.
  bool was_overwritten = false;  ///< It is blocked, but an earlier value there passes.
  std::uint64_t overlapped = 0;  ///< Draws and dispatches of its queue since the signal.

  // The first later packets that write a value which passes, or may. Only Processor::open_waits() has them.
  std::optional<Writer> behind;  ///< Of its own queue, which cannot get there.
  std::optional<Writer> beside;  ///< Of another queue, which ends the wait.
  /// `behind` writes more than the wait asks for, so it signals a later point of a timeline, and not this
  /// one.
  bool is_on_timeline = false;

  /// Whether a packet ends it or may, or it ends by itself.
  bool is_ended() const {
    return outcome == Outcome::Passes || outcome == Outcome::MayPass || beside || (poll && poll->gives_up);
  }
};

/// Whether any value passes.
bool can_pass(const Poll& poll);

/// Fills in the outcome of a poll, and what goes with it, at the given epoch.
void judge_poll(Wait& wait, const MemoryState& memory, std::uint64_t epoch);

/// The polls of one address space that a later packet of another queue may end.
class OpenWaits {
 public:
  /// Past this many, further ones are not kept.
  static constexpr std::size_t kLimit = 1 << 16;

  void add(const Wait& wait);
  /// Takes a write that `memory` has just had.
  void note_write(Address va, Bytes size, const Writer& writer, const MemoryState& memory);
  /// Lets go of those that have ended.
  void drop_ended();
  /// In the order of the walk.
  std::span<const Wait> all() const { return waits_; }

 private:
  std::vector<Wait> waits_;
  std::multimap<std::uint64_t, std::size_t> by_address_;  ///< Those without `beside`.
  std::size_t kept_ = 0;                                  ///< So many were left by the last drop.
  std::int64_t budget_ = 1 << 22;                         ///< Keeps the looks in proportion to the writes.
};

}  // namespace pm4
