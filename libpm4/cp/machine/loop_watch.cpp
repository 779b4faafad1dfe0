#include "cp/machine/loop_watch.hpp"

#include "cp/machine/outcome.hpp"

namespace pm4::machine {

LoopWatch::Verdict LoopWatch::arrive(Address va, Dwords size, const Totals& now) {
  const auto [found, is_new] = targets_.try_emplace({va, size}, Target{now});
  if (is_new) return Verdict::First;
  if (++rounds_ > kMostRounds) return Verdict::TooLong;
  Target& target = found->second;
  const Totals last = std::exchange(target.last, now);
  const std::uint64_t seen = now.seen - last.seen;
  target.alike = std::exchange(target.seen, seen) == seen ? target.alike + 1 : 0;
  const bool is_still = now.time == last.time;
  if (target.alike == 0 || (!is_still && target.alike < kPatience)) return Verdict::Again;
  if (now.assumptions != last.assumptions) {
    target.alike = 0;
    return Verdict::AssumedEndless;
  }
  return is_still || now.comparisons == last.comparisons ? Verdict::Endless : Verdict::LikelyEndless;
}

}  // namespace pm4::machine
