#pragma once

// Whether the packets of a queue order two accesses to the same bytes. docs/barriers.md gives the rules.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cp/order/agents.hpp"

namespace pm4 {

/// A PacketId as one number, which rises along the walk. Zero is before every packet.
using Moment = std::uint64_t;
inline constexpr unsigned kMomentIndexBits = 36;
constexpr Moment moment_of(PacketId id) { return (Moment{id.submission} << kMomentIndexBits) + id.index + 1; }
constexpr PacketId packet_at(Moment moment) {
  return {(moment - 1) >> kMomentIndexBits, (moment - 1) & ((Moment{1} << kMomentIndexBits) - 1)};
}

/// What has to lie between two accesses, in this order.
struct SyncSteps {
  std::optional<WorkKind> wait;
  CacheSet write_back;
  CacheSet invalidate;
  bool pfp_sync = false;  ///< The prefetch parser waits for the ME.

  bool empty() const { return !wait && write_back.empty() && invalidate.empty() && !pfp_sync; }
};

struct OrderedAccess {
  MemoryPath path;
  bool reads = false;
  bool writes = false;
  Moment moment = 0;
};

struct Ordering {
  SyncSteps needed;
  SyncSteps missing;

  /// The packets that take the other steps, in order.
  std::span<const Moment> packets() const { return std::span{found}.first(found_count); }

  std::array<Moment, 8> found{};
  std::size_t found_count = 0;
};

/// The waits and cache actions of one queue so far. Where sources leave room for doubt, it takes two accesses
/// to be ordered.
class QueueOrder {
 public:
  /// Takes each packet that can run: one that starts a DMA after the questions about its accesses, and any
  /// other before them. `queue` is its number in the Processor.
  void visit(const Step& step, const Effects& effects, std::uint32_t queue);
  /// Packets that cannot be read ran here, and may have ordered anything.
  void lose_track(Moment moment) { lost_at_ = moment; }
  /// The last such place, or that of a wait which something else ends.
  Moment lost_at() const { return lost_at_; }

  /// `later` is at the current packet, and one of the two writes. `held` are the caches that may have a copy
  /// from before `earlier` wrote. `va` is a byte that both touch.
  Ordering judge(const OrderedAccess& earlier, CacheSet held, const OrderedAccess& later,
                 const Packet& packet, Address va) const;
  /// Those of `caches` that nothing has begun to invalidate since a moment.
  CacheSet not_invalidated_since(Moment moment, CacheSet caches) const;
  /// No question will be about an access before this.
  void forget_before(Moment moment);
  /// How many waits and actions it remembers, and a moment that parts the longest list of them in two.
  std::size_t size() const { return size_; }
  Moment median() const;

 private:
  static constexpr std::size_t kWorkKinds = static_cast<std::size_t>(WorkKind::CpDma) + 1;
  static constexpr std::size_t kCaches = static_cast<std::size_t>(Cache::L2) + 1;

  struct WaitMark {
    Moment at;
    Moment covers;  ///< Work up to here has finished.
    Stall stall;
  };
  struct Action {
    Moment at;
    Moment done;  ///< Zero until something waits for it.
    WorkSet after;
    bool follows_event;
    Address first;
    Bytes size;  ///< Zero for all of memory.
  };
  /// How far the data of a write has got.
  struct Progress {
    WorkKind work;
    Moment issued;
    Moment done;
  };

  void note_wait(WorkSet work, WaitMark mark);
  void note_signal(const Writer& signal, WaitMark mark);
  void note_actions(const SyncEffect& sync, Generation generation, Moment now);
  void finish_actions(CacheSet caches, WorkSet after, const WaitMark& mark);
  const WaitMark* find_wait(WorkKind work, Moment since, Stall stall) const;
  static std::optional<Progress> find_action(const std::vector<Action>& actions, Cache cache,
                                             const Progress& progress, Address va);
  void judge_caches(Ordering& ordering, Progress& progress, Address va) const;

  std::array<std::vector<WaitMark>, kWorkKinds> waits_;
  std::array<Moment, kWorkKinds> last_started_{};
  std::array<std::vector<Action>, kCaches> write_backs_;
  std::array<std::vector<Action>, kCaches> invalidations_;
  CacheSet has_events_;  ///< The caches that an event has acted on.
  Moment last_pfp_sync_ = 0;
  Moment last_dma_wait_ = 0;  ///< Of a CP DMA for the writes of those before it.
  Moment lost_at_ = 0;
  std::size_t size_ = 0;
};

/// The caches that a read after this write must not trust, even if no earlier access to the bytes is known. A
/// driver may count on that for its own uploads, but none does for what a draw or dispatch writes.
CacheSet assumed_held(Agent writer);

}  // namespace pm4
