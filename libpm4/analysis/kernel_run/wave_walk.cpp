#include "analysis/kernel_run/wave_walk.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

namespace pm4 {
namespace {

/// After so many turns of a loop whose count is not known, nothing that it changes is.
constexpr unsigned kMaxGuesses = 6;

}  // namespace

WaveWalk::WaveWalk(const isa::Program& program, WaveValues& values, Visitor visit)
    : program_(program),
      values_(values),
      visit_(std::move(visit)),
      nodes_(program.blocks.size()),
      loop_phis_(program.blocks.size()),
      reach_(program.blocks.size()),
      edges_(program.blocks.size()) {
  for (std::size_t block = 0; block < nodes_.size(); ++block) {
    for (isa::NodeId id = program.block_values[block].first; id < program.block_values[block].end; ++id) {
      const isa::Node& node = program.nodes[id];
      if (!values.steers(id)) continue;
      (program.is_loop_phi(node) ? loop_phis_[block] : nodes_[node.op == isa::Op::Constant ? 0 : block])
          .push_back(id);
    }
  }
}

void WaveWalk::run(std::uint32_t wave, std::uint64_t limit) {
  limit_ = limit;
  values_.begin(wave);
  run_block(0, Reach::Yes, Reach::Yes);
  run_blocks(1, static_cast<std::uint32_t>(nodes_.size()), Reach::Yes);
}

Reach WaveWalk::edge(std::uint32_t from, std::uint32_t to) const {
  return edges_[from][program_.blocks[from].successors[0] == to ? 0 : 1];
}

Reach WaveWalk::reach_of(std::uint32_t block) const {
  Reach reach = Reach::No;
  for (const std::uint32_t from : program_.blocks[block].predecessors) {
    if (from < block) reach = std::max(reach, edge(from, block));
  }
  // Where the two sides of a branch meet again.
  const std::uint32_t same = program_.block_values[block].same_as;
  return reach == Reach::Maybe && same != block ? std::max(reach, reach_[same]) : reach;
}

LaneValues WaveWalk::input_of(isa::NodeId phi, bool closes_loop) {
  const isa::Node& node = program_.nodes[phi];
  const auto block = static_cast<std::uint32_t>(node.value);
  const std::vector<std::uint32_t>& from = program_.blocks[block].predecessors;
  const std::span inputs = program_.inputs_of(node);
  std::optional<LaneValues> all;
  for (std::size_t i = 0; i < from.size(); ++i) {
    if ((from[i] >= block) != closes_loop || edge(from[i], block) == Reach::No) continue;
    if (all) {
      values_.math().either(LaneValues{*all}, values_[inputs[i]], *all);
    } else {
      all = values_[inputs[i]];
    }
  }
  steps += values_.math().count();
  return all ? std::move(*all) : values_[inputs[0]];
}

void WaveWalk::run_block(std::uint32_t block, Reach reach, Reach outside) {
  for (const isa::NodeId id : nodes_[block]) {
    if (program_.nodes[id].op == isa::Op::Phi) {
      values_[id] = input_of(id, false);
    } else {
      values_.work_out(id);
    }
    steps += 4 + values_[id].lanes.size();
  }
  steps += 4 + program_.blocks[block].end - program_.blocks[block].first;
  reach_[block] = reach;
  const LaneValues& jumps = values_[program_.block_values[block].jumps];
  const auto taken = [&](bool side) {
    return !jumps.is_exact() ? Reach::Maybe : (jumps.shared != 0) == side ? Reach::Yes : Reach::No;
  };
  const bool has_choice = program_.blocks[block].successors[1] != isa::kNoBlock;
  edges_[block] = {has_choice ? std::min(reach, taken(false)) : reach, std::min(reach, taken(true))};
  visit_(block, std::min(reach, outside));
}

void WaveWalk::run_blocks(std::uint32_t first, std::uint32_t end, Reach outside) {
  for (std::uint32_t block = first; block < end;) {
    if (program_.blocks[block].is_header()) {
      run_loop(block, outside);
      block = program_.blocks[block].loop_end;
    } else {
      run_block(block, reach_of(block), outside);
      ++block;
    }
  }
}

bool WaveWalk::may_leave(std::uint32_t header) const {
  const std::uint32_t end = program_.blocks[header].loop_end;
  for (std::uint32_t block = header; block < end; ++block) {
    for (const std::uint32_t next : program_.blocks[block].successors) {
      if (next != isa::kNoBlock && (next < header || next >= end) && edge(block, next) != Reach::No)
        return true;
    }
  }
  return false;
}

/// Gives the phis their values for the next turn or, once the count is not known, for any later turn. False
/// if no turn can be different from the last.
bool WaveWalk::advance(std::uint32_t header, unsigned guesses) {
  std::vector<LaneValues> next;
  next.reserve(loop_phis_[header].size());
  for (const isa::NodeId phi : loop_phis_[header]) {
    LaneValues& value = next.emplace_back(input_of(phi, true));
    if (guesses >= kMaxGuesses) {
      values_.math().set_unknown(value, program_.nodes[phi].is_uniform, value.sources);
    } else if (guesses != 0) {
      values_.math().either(values_[phi], LaneValues{value}, value);
    }
  }
  bool has_changed = guesses == 0;
  for (std::size_t i = 0; i < next.size(); ++i) {
    LaneValues& value = values_[loop_phis_[header][i]];
    has_changed = has_changed || value != next[i];
    value = std::move(next[i]);
  }
  return has_changed;
}

void WaveWalk::run_loop(std::uint32_t header, Reach outside) {
  const isa::Block& loop = program_.blocks[header];
  const Reach entry = reach_of(header);
  const Reach inside = std::min(entry, outside);
  for (const isa::NodeId phi : loop_phis_[header]) values_[phi] = input_of(phi, false);
  // Far past the limit, each loop gets one turn.
  unsigned guesses = steps > 2 * limit_ ? kMaxGuesses : 0;
  if (guesses != 0) advance(header, guesses);
  has_long_loop |= guesses != 0;
  while (true) {
    run_block(header, Reach::Yes, inside);
    run_blocks(header + 1, loop.loop_end, inside);
    const auto repeats = [&](std::uint32_t from) {
      return from >= header && edge(from, header) != Reach::No;
    };
    if (guesses >= kMaxGuesses || std::ranges::none_of(loop.predecessors, repeats)) break;
    if (guesses != 0 || inside == Reach::No || steps > limit_ || may_leave(header)) {
      if (guesses++ == 0 && inside != Reach::No)
        (may_leave(header) ? has_unknown_loop : has_long_loop) = true;
    }
    if (!advance(header, guesses)) break;
  }
  for (std::uint32_t block = header; block < loop.loop_end; ++block) {
    for (Reach& each : edges_[block]) each = std::min(each, entry);
  }
}

}  // namespace pm4
