#include "cp/isa/program.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <utility>

#include "cp/isa/lifter.hpp"

namespace pm4::isa {
namespace {

constexpr std::size_t kMaxNodes = 1 << 20;
/// After so many passes, every register is taken to change in every loop.
constexpr unsigned kMaxPasses = 4;

/// By a loop's header, the slots that the loop changes.
using Changes = std::map<std::uint32_t, std::vector<bool>>;

/// One pass through the blocks. It takes a loop to change only what earlier passes have seen it change.
class Pass {
 public:
  Pass(Program& program, const FlowGraph& graph, Generation generation, Changes& changes, bool changes_all)
      : program_(program),
        graph_(graph),
        changes_(changes),
        changes_all_(changes_all),
        nodes_(program),
        registers_(nodes_, graph, program.wave_size),
        lifter_(program, nodes_, registers_, generation),
        states_(graph.blocks.size()) {}

  /// False if there are too many nodes.
  bool run() {
    for (std::uint32_t index = 0; index < graph_.blocks.size(); ++index) {
      const Block& block = graph_.blocks[index];
      BlockValues values{.first = index == 0 ? 0 : static_cast<NodeId>(program_.nodes.size())};
      if (index != 0) enter(index);
      values.same_as = first_under_.try_emplace({block.loop, states_[index].runs}, index).first->second;
      values.jumps =
          lifter_.lift(index, std::span{graph_.instructions}.subspan(block.first, block.end - block.first));
      leave(index, values.jumps);
      values.end = static_cast<NodeId>(program_.nodes.size());
      program_.block_values.push_back(values);
      if (program_.nodes.size() > kMaxNodes) return false;
    }
    return true;
  }

  void finish() {
    for (Site& site : program_.sites) {
      const Conditions::Id lanes = nodes_.lanes_of(site.exec);
      // A scalar access does not heed EXEC, but may be jumped over when that is empty.
      const Conditions::Id runs =
          conditions().both(states_[site.block].runs, site.is_scalar() ? Conditions::kAlways : lanes);
      site.has_other_guards =
          !conditions().add_guards(runs, site.guards) || (site.is_scalar() && lanes != Conditions::kAlways);
    }
    for (const Lifter::Choice& choice : lifter_.choices) add_fork(choice);
  }

  bool has_new_changes = false;

 private:
  using Slots = WaveRegisters::Slots;
  /// A VGPR has two: for the lanes that run, and for all.
  struct Phi {
    std::size_t slot;
    NodeId node;
    bool is_for_exec;
  };
  struct BlockState {
    Conditions::Id runs = Conditions::kAlways;
    std::array<Conditions::Id, 2> goes_to{};
    Slots at_end;
    // For a loop's header.
    Slots at_start;
    std::vector<Phi> phis;
    Conditions::Id not_left = Conditions::kAlways;
    std::size_t exits = 0;
  };

  Conditions& conditions() { return nodes_.conditions; }
  Action last_action(std::uint32_t block) const {
    return block == 0 ? Action::None : graph_.instructions[graph_.blocks[block].end - 1].action();
  }
  bool is_inside(std::uint32_t block, std::uint32_t loop) const {
    return block >= loop && block < graph_.blocks[loop].loop_end;
  }

  NodeId input_of(const Phi& phi, const Slots& from) {
    return phi.is_for_exec ? nodes_.seen_by(nodes_.lanes_of(from[kExec]), from[phi.slot]) : from[phi.slot];
  }

  /// `from` has the predecessors that come before the block.
  NodeId add_phi(std::uint32_t index, std::span<const std::uint32_t> from, std::size_t slot,
                 bool is_for_exec) {
    Phi phi{slot, kData, is_for_exec};
    inputs_.clear();
    for (const std::uint32_t block : from) inputs_.push_back(input_of(phi, states_[block].at_end));
    const bool is_header = graph_.blocks[index].is_header();
    if (std::ranges::count(inputs_, kData) != 0) return kData;
    if (!is_header && std::cmp_equal(std::ranges::count(inputs_, inputs_[0]), inputs_.size()))
      return inputs_[0];
    phi.node = nodes_.phi(index, !WaveRegisters::is_vgpr(slot), slot == kExec && program_.wave_size == 64);
    std::ranges::copy(inputs_, program_.phi_inputs.begin() + nodes_[phi.node].a);
    if (is_header) states_[index].phis.push_back(phi);
    return phi.node;
  }

  bool are_alike(std::size_t slot, NodeId a, NodeId b) {
    return a == b || (slot == kExec && nodes_.lanes_of(a) == nodes_.lanes_of(b));
  }

  /// Where code that no lane runs is jumped over, running it would have left the VGPRs as they are.
  std::optional<NodeId> past_skipped_code(std::span<const std::uint32_t> from, std::size_t slot) const {
    const NodeId value = states_[from.back()].at_end[slot];
    for (const std::uint32_t block : from.first(from.size() - 1)) {
      const NodeId skipped = states_[block].at_end[slot];
      if (skipped == value) continue;
      if (last_action(block) != Action::IfExecZero ||
          graph_.blocks[block].loop != graph_.blocks[from.back()].loop)
        return std::nullopt;
      constexpr unsigned kMaxWrites = 16;
      NodeId under = value;
      for (unsigned i = 0; i < kMaxWrites && under != skipped && nodes_.is_partial_write(under); ++i)
        under = nodes_[under].b;
      if (under != skipped) return std::nullopt;
    }
    return value;
  }

  NodeId join(std::uint32_t index, std::span<const std::uint32_t> from, std::size_t slot) {
    const bool is_header = graph_.blocks[index].is_header();
    if (WaveRegisters::is_vgpr(slot) && !is_header) {
      if (const std::optional<NodeId> value = past_skipped_code(from, slot)) return *value;
    }
    const NodeId all = add_phi(index, from, slot, false);
    if (slot == kExec) {
      Conditions::Id lanes = Conditions::kNever;
      for (const NodeId input : inputs_) lanes = conditions().either(lanes, nodes_.lanes_of(input));
      // Lanes leave a loop, and none joins it.
      nodes_.set_lanes(all, conditions().both(lanes, conditions().variable()));
    }
    if (!WaveRegisters::is_vgpr(slot) || nodes_.lanes_of(registers_.exec()) == Conditions::kAlways)
      return all;
    return nodes_.written(registers_.exec(), add_phi(index, from, slot, true), all);
  }

  void enter(std::uint32_t index) {
    const Block& block = graph_.blocks[index];
    BlockState& state = states_[index];
    const std::span from{block.predecessors.begin(), std::ranges::lower_bound(block.predecessors, index)};
    state.runs = Conditions::kNever;
    for (const std::uint32_t other : from) {
      const std::size_t side = graph_.blocks[other].successors[0] == index ? 0 : 1;
      state.runs = conditions().either(state.runs, states_[other].goes_to[side]);
    }
    Slots& slots = registers_.slots = states_[from[0]].at_end;
    if (from.size() == 1 && !block.is_header()) return;
    if (block.is_header()) changes_[index].resize(slots.size());
    const std::vector<bool>* changes = block.is_header() ? &changes_[index] : nullptr;
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      const auto differs = [&](std::uint32_t other) {
        return !are_alike(slot, slots[slot], states_[other].at_end[slot]);
      };
      const bool changes_in_loop = changes != nullptr && slot != kNull && (changes_all_ || (*changes)[slot]);
      if (changes_in_loop || std::ranges::any_of(from.subspan(1), differs))
        slots[slot] = join(index, from, slot);
    }
    if (!block.is_header()) return;
    state.at_start = slots;
    state.not_left = state.runs;
    for (std::uint32_t member = index; member < block.loop_end; ++member) {
      for (const std::uint32_t next : graph_.blocks[member].successors)
        state.exits += next != kNoBlock && !is_inside(next, index) ? 1 : 0;
    }
  }

  void close_loop(std::uint32_t index, std::uint32_t header) {
    const BlockState& state = states_[header];
    const std::vector<std::uint32_t>& from = graph_.blocks[header].predecessors;
    const auto place = static_cast<std::size_t>(std::ranges::find(from, index) - from.begin());
    std::vector<bool>& changes = changes_[header];
    for (const Phi& phi : state.phis) {
      const NodeId input = input_of(phi, registers_.slots);
      program_.phi_inputs[nodes_[phi.node].a + place] = input;
    }
    for (std::size_t slot = 0; slot < changes.size() && !changes_all_; ++slot) {
      if (changes[slot] || state.at_start[slot] == kData ||
          are_alike(slot, state.at_start[slot], registers_.slots[slot]))
        continue;
      changes[slot] = has_new_changes = true;
    }
  }

  /// A loop that is entered is left by one of its exits, whatever was tested on the way.
  Conditions::Id share_of_exit(std::uint32_t loop) {
    BlockState& state = states_[loop];
    const Conditions::Id is_taken = --state.exits == 0 ? Conditions::kAlways : conditions().variable();
    const Conditions::Id share = conditions().both(state.not_left, is_taken);
    state.not_left = conditions().choose(is_taken, Conditions::kNever, state.not_left);
    return share;
  }

  void leave(std::uint32_t index, NodeId jumps) {
    const Block& block = graph_.blocks[index];
    BlockState& state = states_[index];
    state.goes_to = {state.runs, state.runs};
    // EXEC itself says which lanes run after a jump on it.
    const Action action = last_action(index);
    if (block.successors[0] != kNoBlock && block.successors[1] != kNoBlock && action != Action::IfExecZero &&
        action != Action::IfExecNotZero) {
      const bool is_inverted = action == Action::IfScc0;
      const NodeId tested = is_inverted ? registers_.scc() : jumps;
      const Conditions::Id is_set =
          nodes_.constant_of(tested) == 1U ? Conditions::kAlways : nodes_.lanes_of(tested);
      state.goes_to[is_inverted ? 0 : 1] = conditions().both(state.runs, is_set);
      state.goes_to[is_inverted ? 1 : 0] = conditions().choose(is_set, Conditions::kNever, state.runs);
    }
    for (std::size_t side = 0; side < block.successors.size(); ++side) {
      const std::uint32_t next = block.successors[side];
      if (next == kNoBlock) continue;
      if (next <= index) close_loop(index, next);
      for (std::uint32_t loop = block.loop; loop != kNoBlock && !is_inside(next, loop);
           loop = graph_.blocks[loop].outer_loop)
        state.goes_to[side] = share_of_exit(loop);
    }
    state.at_end = registers_.slots;
  }

  /// Those from which a mask is made, but for the ones that `exec` has settled.
  std::vector<NodeId> tests_in(NodeId mask, Conditions::Id exec) {
    constexpr std::size_t kMaxSeen = 256;
    std::vector<NodeId> tests;
    std::set<NodeId> seen;
    for (std::vector<NodeId> pending{mask}; !pending.empty() && seen.size() < kMaxSeen;) {
      const NodeId id = pending.back();
      pending.pop_back();
      const Node node = nodes_[id];
      if (!node.is_uniform || !seen.insert(id).second) continue;
      const Conditions::Id lanes = conditions().both(nodes_.lanes_of(id), exec);
      if (lanes == exec || lanes == Conditions::kNever) continue;
      if (node.op == Op::Test) {
        tests.push_back(id);
      } else if (node.op == Op::Phi) {
        for (const NodeId input : program_.inputs_of(node)) pending.push_back(input);
      } else if (node.has_operands()) {
        pending.insert(pending.end(), {node.a, node.b});
      }
    }
    return tests;
  }

  void add_fork(const Lifter::Choice& choice) {
    const Conditions::Id before = nodes_.lanes_of(choice.exec);
    if (choice.is_jump) {
      // A jump that asks whether lanes are left belongs to the fork that took them out.
      const std::vector<NodeId> tests = tests_in(choice.condition, Conditions::kAlways);
      if (tests.empty() || !std::ranges::all_of(tests, [this](NodeId id) { return forked_.contains(id); }))
        program_.forks.push_back({choice.at, choice.block, true});
      return;
    }
    const Conditions::Id after = nodes_.lanes_of(choice.condition);
    if (after == before || !conditions().implies(after, before)) return;
    std::vector<NodeId> tests = tests_in(choice.condition, before);
    forked_.insert(tests.begin(), tests.end());
    if (!tests.empty()) {
      program_.forks.push_back({choice.at, choice.block, false, std::move(tests)});
    } else if (after != Conditions::kNever) {
      program_.forks.push_back({choice.at, choice.block, false, {}, choice.exec, choice.condition});
    }
  }

  Program& program_;
  const FlowGraph& graph_;
  Changes& changes_;
  bool changes_all_;
  NodeBuilder nodes_;
  WaveRegisters registers_;
  Lifter lifter_;
  std::vector<BlockState> states_;
  std::map<std::pair<std::uint32_t, Conditions::Id>, std::uint32_t> first_under_;
  std::vector<NodeId> inputs_;
  std::set<NodeId> forked_;
};

void count_vgprs(const Instruction& instruction, CodeSummary& summary) {
  const auto note = [&](Operand first, unsigned count) {
    if (first >= kVgpr0 && count != 0) summary.vgprs = std::max(summary.vgprs, first - kVgpr0 + count);
  };
  const Opcode& opcode = *instruction.opcode;
  const bool varies = opcode.action == Action::Matrix || opcode.action == Action::Intersect;
  const bool is_access = instruction.space != Space::None;
  note(instruction.result, varies      ? 1
                           : is_access ? instruction.result_dwords
                                       : dwords_of(opcode.result(), 32));
  for (std::size_t i = 0; i < opcode.sources(); ++i)
    note(instruction.sources[i], dwords_of(opcode.source(i), 32));
  if (opcode.action < Action::Load) return;
  note(instruction.address, 2);
  note(instruction.index, 1);
  note(instruction.offset, 1);
}

CodeSummary summary_of(const FlowGraph& graph) {
  CodeSummary summary{
      .is_understood = graph.is_complete, .runs_off_end = graph.runs_off_end, .size = to_bytes(graph.size)};
  std::uint32_t wave_sizes = 0;
  for (const Instruction& instruction : graph.instructions) {
    if (instruction.opcode == nullptr) continue;
    const Opcode& opcode = *instruction.opcode;
    count_vgprs(instruction, summary);
    summary.uses_lds |= instruction.space == Space::Lds && opcode.action >= Action::Load;
    summary.uses_scratch |= instruction.space == Space::Scratch;
    const std::uint64_t bit =
        instruction.immediate < 0 ? 0 : std::uint64_t{1} << (instruction.immediate & 63);
    if (instruction.format == Format::Export) summary.exports |= bit;
    if (instruction.is_done) summary.done_exports |= bit;
    if (instruction.format == Format::Vintrp) summary.interpolants |= bit;
    if (opcode.has(Opcode::kSaves) && opcode.action == Action::And)
      wave_sizes |= opcode.result() == '2' ? 64U : 32U;
  }
  if (wave_sizes == 32 || wave_sizes == 64) summary.wave_size = wave_sizes;
  return summary;
}

}  // namespace

Program Program::of(std::span<const std::uint32_t> code, Gpu gpu, std::uint32_t wave_size, bool for_writes) {
  const FlowGraph graph = FlowGraph::of(code, gpu);
  CodeSummary summary = summary_of(graph);
  const auto may_write = [](const Instruction& each) {
    const Site site{each};
    return (site.writes() && site.is_in_memory()) || each.action() == Action::SetPc ||
           each.action() == Action::Call;
  };
  if (for_writes && !graph.blocks.empty() && std::ranges::none_of(graph.instructions, may_write))
    return {.summary = summary, .wave_size = wave_size};
  Changes changes;
  for (unsigned passes = 0;; ++passes) {
    Program program{.summary = summary, .wave_size = wave_size, .blocks = graph.blocks};
    Pass pass{program, graph, gpu.generation, changes, passes == kMaxPasses};
    if (!pass.run()) break;
    if (pass.has_new_changes) continue;
    pass.finish();
    return program;
  }
  summary.is_understood = false;
  return {.summary = summary, .wave_size = wave_size};
}

}  // namespace pm4::isa
