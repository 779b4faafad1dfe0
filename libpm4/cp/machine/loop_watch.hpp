#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include <pm4/units.hpp>

namespace pm4::machine {

/// A hash of which sums can be compared.
constexpr std::uint64_t mixed(std::uint64_t value) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  value = (value + 1) * kGoldenRatio;
  return (value ^ value >> 32) * kGoldenRatio;
}

/// Tells a loop that gets somewhere from one that does not, by what each round sees.
class LoopWatch {
 public:
  /// Memory may pass a value along for some rounds before a condition sees it.
  static constexpr std::uint64_t kPatience = 256;

  /// Running totals of the engine that loops.
  struct Totals {
    std::uint64_t seen = 0;  ///< A sum of the hashes of all that it has compared or fetched.
    std::uint64_t comparisons = 0;
    std::uint64_t assumptions = 0;
    std::uint64_t time = 0;  ///< Of memory.
  };
  enum class Verdict : std::uint8_t {
    First,  ///< It has not been there before.
    Again,
    Endless,         ///< Until something else writes memory.
    LikelyEndless,   ///< Its rounds change memory, but nothing that they compare.
    AssumedEndless,  ///< It rests on a condition that is not known.
    TooLong,
  };

  /// After an endless loop was stopped at this jump: its next round starts now.
  void resume(Address va, Dwords size, const Totals& now) { targets_[{va, size}].last = now; }
  /// How many rounds through a jump have been alike.
  std::uint64_t alike(Address va, Dwords size) const { return targets_.at({va, size}).alike; }
  bool has_seen(Address va, Dwords size) const { return targets_.contains({va, size}); }
  /// At each jump of one level of calls.
  Verdict arrive(Address va, Dwords size, const Totals& now);

 private:
  struct Target {
    Totals last;
    std::uint64_t seen = 0;  ///< In the last round.
    std::uint64_t alike = 0;
  };

  std::map<std::pair<Address, Dwords>, Target> targets_;
  std::uint64_t rounds_ = 0;
};

}  // namespace pm4::machine
