#include "cp/isa/flow_graph.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace pm4::isa {
namespace {

constexpr std::size_t kMaxBlocks = 1 << 13;
constexpr std::size_t kMaxLoopDepth = 16;

std::int64_t target_of(const Instruction& branch) { return std::int64_t{branch.at} + 1 + branch.immediate; }

/// An opcode that is not known is passed over if it can only write VGPRs.
bool may_do_anything(const Instruction& instruction) {
  return instruction.opcode == nullptr && !instruction.is_vector_alu() && instruction.format != Format::Ds;
}

bool falls_through(const Instruction& instruction) {
  const Action action = instruction.action();
  return action != Action::Branch && action != Action::End && action != Action::SetPc &&
         !may_do_anything(instruction);
}

/// Returns the dwords at which branches land.
std::vector<bool> decode_reachable(std::span<const std::uint32_t> code, Gpu gpu, FlowGraph& graph) {
  std::vector<bool> is_target(code.size());
  std::vector<bool> is_seen(code.size());
  for (std::vector<std::int64_t> starts{0}; !starts.empty();) {
    std::int64_t at = starts.back();
    starts.pop_back();
    const auto is_inside = [&] { return at >= 0 && std::cmp_less(at, code.size()); };
    if (is_inside()) is_target[static_cast<std::size_t>(at)] = true;
    while (!is_inside() || !is_seen[static_cast<std::size_t>(at)]) {
      const auto decoded = is_inside() ? decode(code, static_cast<std::uint32_t>(at), gpu) : std::nullopt;
      graph.runs_off_end |= std::cmp_greater_equal(at, code.size());
      graph.is_complete &= decoded && !may_do_anything(decoded->first);
      if (!decoded) break;
      is_seen[static_cast<std::size_t>(at)] = true;
      graph.instructions.push_back(decoded->first);
      if (decoded->second) graph.instructions.push_back(*decoded->second);
      if (decoded->first.is_branch()) starts.push_back(target_of(decoded->first));
      at += decoded->first.size;
      graph.size = std::max(graph.size, Dwords{static_cast<std::uint64_t>(at)});
      if (!falls_through(decoded->first)) break;
    }
  }
  if (!std::ranges::is_sorted(graph.instructions, {}, &Instruction::at))
    std::ranges::stable_sort(graph.instructions, {}, &Instruction::at);
  return is_target;
}

/// In the order of the code. Empty if a branch lands within an instruction.
std::vector<Block> split_blocks(const std::vector<Instruction>& all, const std::vector<bool>& is_target) {
  std::vector<Block> blocks;
  for (std::uint32_t i = 0; i < all.size(); ++i) {
    const bool is_second = i > 0 && all[i - 1].at == all[i].at;
    if (i > 0 && !is_second && all[i - 1].at + all[i - 1].size > all[i].at) return {};
    if (!is_second && (i == 0 || is_target[all[i].at] || all[i - 1].is_branch())) blocks.push_back({i});
    blocks.back().end = i + 1;
  }
  const auto block_at = [&](std::int64_t at) {
    const auto start = [&](const Block& block) { return std::int64_t{all[block.first].at}; };
    const auto found = std::ranges::lower_bound(blocks, at, {}, start);
    // One more, for the empty block that goes in front.
    return found != blocks.end() && start(*found) == at
               ? static_cast<std::uint32_t>(found - blocks.begin() + 1)
               : kNoBlock;
  };
  for (Block& block : blocks) {
    const Instruction& last = all[block.end - 1];
    if (falls_through(last)) block.successors[0] = block_at(last.at + last.size);
    if (last.is_branch()) block.successors[1] = block_at(target_of(last));
    if (block.successors[0] == block.successors[1]) block.successors[1] = kNoBlock;
  }
  // The first instruction may head a loop, which needs a way in.
  if (!blocks.empty()) blocks.insert(blocks.begin(), Block{.successors = {1, kNoBlock}});
  return blocks;
}

std::vector<std::uint32_t> reverse_postorder(const std::vector<Block>& blocks) {
  std::vector<std::uint32_t> order;
  std::vector<std::uint8_t> visits(blocks.size());
  for (std::vector<std::uint32_t> path{0}; !path.empty();) {
    const std::uint32_t at = path.back();
    if (const unsigned visit = visits[at]++; visit == 2) {
      order.push_back(at);
      path.pop_back();
    } else if (const std::uint32_t next = blocks[at].successors[1 - visit];
               next != kNoBlock && visits[next] == 0) {
      path.push_back(next);
    }
  }
  std::ranges::reverse(order);
  return order;
}

void reorder(std::vector<Block>& blocks, const std::vector<std::uint32_t>& order) {
  std::vector<std::uint32_t> place(blocks.size(), kNoBlock);
  std::vector<Block> moved;
  moved.reserve(order.size());
  for (const std::uint32_t old : order) {
    place[old] = static_cast<std::uint32_t>(moved.size());
    moved.push_back(std::move(blocks[old]));
    moved.back().predecessors.clear();
  }
  for (std::uint32_t i = 0; i < moved.size(); ++i) {
    Block& block = moved[i];
    for (std::uint32_t* link :
         {block.successors.data(), &block.successors[1], &block.loop, &block.outer_loop}) {
      if (*link != kNoBlock) *link = place[*link];
    }
    for (const std::uint32_t next : block.successors) {
      if (next != kNoBlock) moved[next].predecessors.push_back(i);
    }
  }
  blocks = std::move(moved);
}

/// The blocks are in reverse postorder, so outer loops are marked first.
bool mark_loops(std::vector<Block>& blocks) {
  for (std::uint32_t header = 0; header < blocks.size(); ++header) {
    std::vector<std::uint32_t> pending;
    for (const std::uint32_t from : blocks[header].predecessors) {
      if (from >= header) pending.push_back(from);
    }
    if (pending.empty()) continue;
    blocks[header].outer_loop = std::exchange(blocks[header].loop, header);
    std::size_t depth = 0;
    for (std::uint32_t loop = header; loop != kNoBlock; loop = blocks[loop].outer_loop) ++depth;
    if (depth > kMaxLoopDepth) return false;
    while (!pending.empty()) {
      const std::uint32_t at = pending.back();
      pending.pop_back();
      if (at < header) return false;
      if (std::exchange(blocks[at].loop, header) != header)
        pending.insert(pending.end(), blocks[at].predecessors.begin(), blocks[at].predecessors.end());
    }
  }
  return true;
}

void gather_loops(std::vector<Block>& blocks) {
  std::vector<std::vector<std::uint32_t>> members(blocks.size());  // Block 0 stands for no loop.
  for (std::uint32_t i = 1; i < blocks.size(); ++i) {
    const std::uint32_t around = blocks[i].loop == i ? blocks[i].outer_loop : blocks[i].loop;
    members[around == kNoBlock ? 0 : around].push_back(i);
  }
  std::vector<std::uint32_t> order;
  const auto add = [&](const auto& self, std::uint32_t block) -> void {
    order.push_back(block);
    for (const std::uint32_t member : members[block]) self(self, member);
    if (blocks[block].loop == block) blocks[block].loop_end = static_cast<std::uint32_t>(order.size());
  };
  add(add, 0);
  reorder(blocks, order);
}

}  // namespace

FlowGraph FlowGraph::of(std::span<const std::uint32_t> code, Gpu gpu) {
  FlowGraph graph;
  const std::vector<bool> is_target = decode_reachable(code, gpu, graph);
  std::vector<Block> blocks = split_blocks(graph.instructions, is_target);
  if (!blocks.empty() && blocks.size() <= kMaxBlocks) {
    reorder(blocks, reverse_postorder(blocks));
    if (mark_loops(blocks)) {
      gather_loops(blocks);
      graph.blocks = std::move(blocks);
    }
  }
  graph.is_complete &= !graph.blocks.empty();
  return graph;
}

}  // namespace pm4::isa
