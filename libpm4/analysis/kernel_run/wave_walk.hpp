#pragma once

// Takes one wave through the blocks of a program, and through each loop as often as it would go.

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/kernel_run/wave_values.hpp"

namespace pm4 {

enum class Reach : std::uint8_t { No, Maybe, Yes };

/// A block that the wave does not reach is worked out too, as if it did.
class WaveWalk {
 public:
  using Visitor = std::function<void(std::uint32_t block, Reach reach)>;

  /// The first two outlive it. `visit` is called when the values of a block are there.
  WaveWalk(const isa::Program& program, WaveValues& values, Visitor visit);

  /// Past so many steps in all, it takes the counts of loops to be unknown.
  void run(std::uint32_t wave, std::uint64_t limit);

  std::uint64_t steps = 0;
  bool has_unknown_loop = false;
  bool has_long_loop = false;

 private:
  Reach edge(std::uint32_t from, std::uint32_t to) const;
  Reach reach_of(std::uint32_t block) const;
  LaneValues input_of(isa::NodeId phi, bool closes_loop);
  void run_block(std::uint32_t block, Reach reach, Reach outside);
  void run_blocks(std::uint32_t first, std::uint32_t end, Reach outside);
  void run_loop(std::uint32_t header, Reach outside);
  bool advance(std::uint32_t header, unsigned guesses);
  bool may_leave(std::uint32_t header) const;

  const isa::Program& program_;
  WaveValues& values_;
  Visitor visit_;
  std::uint64_t limit_ = 0;
  std::vector<std::vector<isa::NodeId>> nodes_;  ///< By block, those that steer, but for a loop's phis.
  std::vector<std::vector<isa::NodeId>> loop_phis_;
  std::vector<Reach> reach_;  ///< These two hold for one turn of the block's loop.
  std::vector<std::array<Reach, 2>> edges_;
};

}  // namespace pm4
