#include "analysis/stats/label_counts.hpp"

#include <algorithm>
#include <span>

namespace pm4 {

std::size_t LabelCounts::child_of(std::size_t parent, std::string_view name) {
  if (nodes_[parent].row.path.size() == kDeepest) return parent;
  const auto [found, is_new] = by_name_.try_emplace({parent, std::string{name}}, nodes_.size());
  if (is_new) {
    nodes_[parent].children.push_back(nodes_.size());
    Node node{{nodes_[parent].row.path}};
    node.row.path.emplace_back(name);
    nodes_.push_back(std::move(node));
  }
  return found->second;
}

void LabelCounts::begin_submission(const CallMapping& mapping) {
  node_of_call_.clear();
  // By how many of the labels of earlier submissions are open.
  std::vector<std::size_t> earlier{0};
  const std::span<const MappedCommandBuffer> buffers = mapping.command_buffers();
  for (std::size_t i = 0; !buffers.empty() && i < buffers[0].earlier_labels.size(); ++i)
    earlier.push_back(child_of(earlier.back(), buffers[0].earlier_labels[i]));
  for (const MappedCall& call : mapping.calls()) {
    const std::size_t around = call.label < node_of_call_.size()
                                   ? node_of_call_[call.label]
                                   : earlier[std::min<std::size_t>(call.earlier_labels, earlier.size() - 1)];
    const bool begins = call.call.kind() == api::CallKind::BeginLabel;
    node_of_call_.push_back(begins ? child_of(around, call.call.label()) : around);
  }
}

void LabelCounts::add(CallIndex call, const Counts& counts, Evidence evidence) {
  Stats::Label& row = nodes_[call < node_of_call_.size() ? node_of_call_[call] : 0].row;
  row.counts += counts;
  row.evidence = std::max(row.evidence, evidence);
}

Stats::Label LabelCounts::append_rows(std::size_t node, std::vector<Stats::Label>& rows) const {
  const std::size_t place = rows.size();
  rows.push_back(nodes_[node].row);
  for (const std::size_t child : nodes_[node].children) {
    const Stats::Label within = append_rows(child, rows);
    rows[place].counts += within.counts;
    rows[place].evidence = std::max(rows[place].evidence, within.evidence);
  }
  return rows[place];
}

std::vector<Stats::Label> LabelCounts::finish() const {
  std::vector<Stats::Label> rows;
  for (const std::size_t outermost : nodes_[0].children) append_rows(outermost, rows);
  if (!rows.empty()) rows.push_back(nodes_[0].row);
  return rows;
}

}  // namespace pm4
