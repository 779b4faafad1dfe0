#include "inspector-gui/panels/graph_layout.hpp"

#include <algorithm>

namespace pm4::gui {
namespace {

constexpr std::uint32_t kNone = GraphBox::kNone;
constexpr std::size_t kShortestFoldedRun = 8;
constexpr std::size_t kKeptAtStart = 2;
constexpr std::size_t kKeptAtEnd = 1;

class Placer {
 public:
  Placer(std::span<const IbNode> nodes, const GraphFolding& folding)
      : nodes_(nodes), folding_(folding), callees_(nodes.size()), stands_out_(nodes.size()) {
    layout_.box_of_node.assign(nodes.size(), kNone);
    // The node in the column to the left of each. Nodes are in the order of the walk, so callees are too.
    std::vector<std::uint32_t> callers(nodes.size(), kNone);
    for (std::uint32_t node = 0; node < nodes.size(); ++node) {
      const std::uint32_t parent = nodes[node].parent;
      if (parent == kNone) continue;
      callers[node] = nodes[node].is_jump() ? callers[parent] : parent;
      callees_[callers[node]].push_back(node);
    }
    for (auto node = static_cast<std::uint32_t>(nodes.size()); node-- > 0;) {
      if (folding.pinned.contains(node)) stands_out_[node] = true;
      if (callers[node] != kNone && (stands_out_[node] || nodes[node].has_problem)) {
        stands_out_[callers[node]] = true;
      }
    }
  }

  GraphLayout place_all() && {
    for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].parent != kNone) continue;
      const std::vector<std::uint32_t>& roots = callees_[node];
      if (roots.size() == 1 && nodes_[roots[0]].ib.kind != Root::Kind::Ib && !nodes_[node].has_problem) {
        const std::uint32_t box = place(roots[0], 0);
        layout_.box_of_node[node] = box;
      } else {
        place(node, 0);
      }
    }
    return std::move(layout_);
  }

 private:
  std::uint32_t add_box(std::uint32_t node, int column) {
    const std::uint32_t parent = nodes_[node].parent;
    layout_.boxes.push_back({.node = node,
                             .from = parent == kNone ? kNone : layout_.box_of_node[parent],
                             .column = column,
                             .row = layout_.rows});
    layout_.columns = std::max(layout_.columns, column + 1);
    return static_cast<std::uint32_t>(layout_.boxes.size() - 1);
  }

  std::uint32_t place(std::uint32_t node, int column) {
    const std::uint32_t box = layout_.box_of_node[node] = add_box(node, column);
    for (std::span<const std::uint32_t> rest = callees_[node]; !rest.empty();) {
      const std::span<const std::uint32_t> run = rest.first(run_length(rest));
      place_run(run, column + 1);
      rest = rest.subspan(run.size());
    }
    const int top = layout_.boxes[box].row;
    const bool is_tall = node == folding_.tall ||
                         (column == 0 && nodes_[node].parent == folding_.tall && folding_.tall != kNone);
    layout_.rows = std::max(layout_.rows, top + (is_tall ? 2 : 1));
    layout_.boxes[box].rows = layout_.rows - top;
    return box;
  }

  std::size_t run_length(std::span<const std::uint32_t> rest) const {
    if (stands_out_[rest[0]]) return 1;
    const auto end = std::ranges::find_if(rest, [&](std::uint32_t node) {
      return stands_out_[node] || nodes_[node].ib.status != nodes_[rest[0]].ib.status;
    });
    return static_cast<std::size_t>(end - rest.begin());
  }

  void place_run(std::span<const std::uint32_t> run, int column) {
    const auto is_opened = [this](std::uint32_t node) { return folding_.opened.contains(node); };
    if (!folding_.is_on || run.size() < kShortestFoldedRun || std::ranges::any_of(run, is_opened)) {
      for (const std::uint32_t node : run) place(node, column);
      return;
    }
    for (const std::uint32_t node : run.first(kKeptAtStart)) place(node, column);
    const std::uint32_t fold = add_box(run[kKeptAtStart], column);
    for (const std::uint32_t node : run.subspan(kKeptAtStart, run.size() - kKeptAtStart - kKeptAtEnd))
      hide(node, fold);
    ++layout_.rows;
    for (const std::uint32_t node : run.last(kKeptAtEnd)) place(node, column);
  }

  void hide(std::uint32_t node, std::uint32_t fold) {
    layout_.box_of_node[node] = fold;
    ++layout_.boxes[fold].folded;
    layout_.boxes[fold].folded_size += nodes_[node].ib.size;
    for (const std::uint32_t callee : callees_[node]) hide(callee, fold);
  }

  std::span<const IbNode> nodes_;
  const GraphFolding& folding_;
  std::vector<std::vector<std::uint32_t>> callees_;  ///< With all that those chain to.
  std::vector<bool> stands_out_;
  GraphLayout layout_;
};

}  // namespace

GraphLayout lay_out(std::span<const IbNode> nodes, const GraphFolding& folding) {
  return Placer{nodes, folding}.place_all();
}

}  // namespace pm4::gui
