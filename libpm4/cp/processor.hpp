#pragma once

// The one loop: each step of a walk, what it does, and the state after it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "cp/addresses.hpp"
#include "cp/tracker.hpp"
#include "cp/waits.hpp"

namespace pm4 {

/// What a packet does, given the state before it. A packet that cannot run does nothing.
struct Effects : PacketEffects {
  std::optional<SyncEffect> sync;
  /// What its fields name and, at a draw or dispatch, what registers have come to name since the last one.
  std::vector<AddressUse> addresses;
  /// At a draw or dispatch: the registers whose earlier address no longer holds.
  std::vector<RegisterOffset> replaced;
  std::vector<Wait> waits;
  /// It is damaged, or not described. It may have done anything.
  bool is_opaque = false;

  /// Whether it starts a copy or a fill that runs beside later packets.
  bool starts_dma() const;
};

/// What the command processor holds for later draws, outside registers.
struct BaseState {
  bool may_be_set = false;
  std::optional<Address> va;
  PacketLink writer;  ///< If there is an address.
  std::size_t ib = 0;
};

/// How much to follow. Each is the same model, and what is left out costs no time.
struct Follow {
  enum class Registers : std::uint8_t {
    None,
    Chosen,           ///< Those of the addresses, and those in `chosen`.
    AllWithinLimits,  ///< Past the limits of StateTracker, none is known for the rest of the submission.
    All,
  };
  enum class Addresses : std::uint8_t { None, Fields, Registers, UserData };  ///< Each with those before it.

  Registers registers = Registers::All;
  Addresses addresses = Addresses::None;
  bool waits = false;
  std::span<const std::string_view> chosen;  ///< Names, which outlive the processor.
};

/// Analyses see both sides of every condition. A copy carries on from the same place, so with a copy of the
/// walker it is a checkpoint.
///
///     Processor cp{trace};
///     for (std::size_t i = 0; i < trace.submissions().size(); ++i) {
///       Walker walker{session, i};
///       cp.begin_submission(i, walker.contents());
///       while (const Step* step = walker.next()) use(cp.visit(*step), cp.state());
///
/// Submissions may be left out, since nothing exact rests on an earlier one. Padding may be skipped.
class Processor {
 public:
  using Change = StateTracker::Change;

  /// The trace outlives the processor.
  explicit Processor(const Trace& trace, const Follow& follow = {});

  /// The contents outlive the visits to their steps.
  void begin_submission(std::size_t submission, const Contents& contents);
  /// Takes every step, those that enter and leave IBs included. The result lasts until the next call. If all
  /// registers are followed, it throws Error past the limits of StateTracker.
  const Effects& visit(const Step& step) {
    const bool is_plain =
        step.kind == Step::Kind::Packet && step.packet.damage() == Damage::None &&
        step.packet.language() == Language::Pm4 &&
        (step.packet.category() == Category::Padding || step.packet.layout().tail == spec::Tail::RegisterRun);
    if (!is_plain) return visit_any(step);
    if (has_registers_) visit_registers(step);
    return no_effects_;
  }
  /// At the end of a submission: the addresses in registers that no draw or dispatch has seen.
  std::span<const AddressUse> finish_submission();

  /// After the last step, on the queue that ran it. At a conditional packet, it is the state if that runs.
  const RegisterState& state() const { return tracker_.state(); }
  /// The registers that the last step wrote, reset or put in doubt.
  std::span<const Change> changes() const { return tracker_.changes(); }
  /// Of those, the ones that the packet itself wrote, loaded or modified.
  std::span<const Change> writes() const { return tracker_.writes(); }
  /// Whether the last step reset the context registers, or restored them.
  bool has_reset_context() const { return tracker_.has_reset_context(); }
  /// Numbers the queues of the trace from 0, as they are met. This is the one that ran the last step.
  std::uint32_t queue() const { return queue_; }
  /// The last registers of each queue, by its number.
  std::vector<const RegisterState*> all_queues() const { return tracker_.all_queues(); }
  /// Base::Arguments is the one that a packet with this shader-type bit uses.
  const BaseState& base(Base which, const Packet& user) const;
  /// The polls of memory that no earlier packet of their own submission ends, in the order of the walk in
  /// each address space. One that a packet has ended may be let go of when the next submission begins.
  std::vector<std::span<const Wait>> open_waits() const;
  /// What has become of a wait of this submission. Null if it is not among those.
  const Wait* find_open(const Wait& wait) const;

 private:
  struct Space {
    MemoryState memory;
    OpenWaits open;
  };
  struct QueueState {
    std::uint64_t turn = 0;  ///< Of the last submission that ran on it.
    std::uint64_t launches = 0;
    WorkSet running;          ///< Shaders that no wait has seen the end of.
    bool has_copies = false;  ///< Likewise.
    std::array<BaseState, 3> bases;
    std::array<std::vector<Writer>, 3> counted;  ///< By PwsCounter, latest last.
    std::optional<RegisterAddresses> addresses;
  };

  void visit_registers(const Step& step) {
    if (follow_.registers != Follow::Registers::All) return visit_chosen_registers(step);
    tracker_.visit(step);
    if (follow_.addresses >= Follow::Addresses::Registers) note_changes();
  }
  void visit_chosen_registers(const Step& step);
  void note_changes();
  const Effects& visit_any(const Step& step);
  void enter(const Ib& ib);
  void lose_track();
  void apply(const Step& step);
  void apply_accesses(const Step& step);
  void apply_sync(const Step& step, const SyncEffect& sync);
  void finish_wait(Wait& wait);
  Writer writer_of(const Step& step, Landing landing);
  Space& space() { return spaces_[space_]; }
  QueueState& own() { return queues_[queue_]; }

  const Trace* trace_;
  Follow follow_;
  StateTracker tracker_;
  bool has_registers_ = false;  ///< Whether they are followed in this submission.
  std::optional<Generation> generation_;
  std::size_t submission_ = 0;
  std::uint64_t turn_ = 0;

  std::map<QueueId, std::uint32_t> queue_numbers_;
  std::vector<QueueState> queues_;
  std::uint32_t queue_ = 0;
  /// Memory of different processes or VMIDs is different, even at one address.
  std::map<std::pair<std::size_t, Vmid>, std::size_t> space_numbers_;
  std::vector<Space> spaces_;
  std::size_t space_ = 0;
  std::optional<Vmid> vmid_;  ///< That `space_` is for.
  std::uint64_t epoch_ = 0;
  std::uint64_t gaps_ = 0;  ///< Counts the points at which a counted event may have been missed.

  PointerScope pointers_;
  std::vector<Poll> polls_;
  Effects effects_;
  Effects no_effects_;
};

}  // namespace pm4
