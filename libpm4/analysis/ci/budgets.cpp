#include "analysis/ci/budgets.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include <pm4/error.hpp>

#include "support/suggest.hpp"
#include "support/text.hpp"
#include "trace/frames.hpp"

namespace pm4::lint {
namespace {

struct FrameCounts {
  std::optional<std::uint64_t> frame;
  std::size_t first_submission = 0;
  Counts counts;
};

std::vector<FrameCounts> count_frames(const Trace& trace, const Stats& stats) {
  std::map<FrameId, std::size_t> indexes;
  std::vector<FrameCounts> frames;
  for (const Stats::Numbered& row : stats.submissions) {
    const FrameId id = frame_of(trace, row.number);
    const auto [found, is_new] = indexes.try_emplace(id, frames.size());
    if (is_new) frames.push_back({id.number, row.number});
    frames[found->second].counts += row.counts;
  }
  return frames;
}

PlacedFinding finding_for(const Budget& budget, const FrameCounts& frame) {
  const RuleInfo& rule = info_of(Rule::OverBudget);
  PlacedFinding finding;
  finding.rule = rule.name;
  finding.severity = rule.severity;
  finding.place.id.submission = frame.first_submission;
  finding.message = fmt::format("{}: {} has {}, and the budget is {}", budget.figure->key,
                                frame.frame ? fmt::format("frame {}", *frame.frame) : "the input",
                                frame.counts.*budget.figure->member, budget.limit);
  finding.fix = frame.frame ? fmt::format(
                                  "see where they come from with 'pm4 stats --frames {} --by label' or "
                                  "'--by call'",
                                  *frame.frame)
                            : rule.fix;
  return finding;
}

}  // namespace

Budget parse_budget(std::string_view text) {
  const std::size_t equals = text.find('=');
  const auto limit =
      equals == std::string_view::npos ? std::nullopt : parse_number(trim(text.substr(equals + 1)));
  if (!limit) throw Error{"a budget is FIGURE=N, such as drains=12, not '" + std::string{text} + "'"};
  std::string name = to_lower(trim(text.substr(0, equals)));
  std::ranges::replace(name, '-', '_');
  std::vector<std::string_view> names;
  for (const Figure& figure : kFigures) {
    if (figure.key == name) return {&figure, *limit};
    names.push_back(figure.key);
  }
  throw Error{"there is no budget for '" + name + "'" + did_you_mean(name, names) + "\nThe figures are " +
              join_words(names) + "."};
}

void check_budgets(const Session& session, const Settings& settings, std::span<const Budget> budgets,
                   Report& report) {
  if (budgets.empty()) return;
  const bool is_deep =
      std::ranges::any_of(budgets, [](const Budget& each) { return each.figure->is_costly; });
  const std::vector<FrameCounts> frames =
      count_frames(session.trace(), gather_stats(session, settings.submissions, is_deep));
  const bool is_disabled = std::ranges::any_of(
      settings.disabled, [](const std::string& name) { return find_rule(name) == Rule::OverBudget; });
  for (const Budget& budget : budgets) {
    const auto figure_of = [&](const FrameCounts& frame) { return frame.counts.*budget.figure->member; };
    const auto worst = std::ranges::max_element(frames, {}, figure_of);
    if (worst == frames.end()) continue;
    BudgetUse& use = report.budgets.emplace_back(
        BudgetUse{budget.figure->key, budget.limit, figure_of(*worst), worst->frame, frames.size()});
    for (const FrameCounts& frame : frames) {
      if (figure_of(frame) <= budget.limit) continue;
      ++use.frames_over;
      if (settings.lists_repeats && !is_disabled) report.findings.push_back(finding_for(budget, frame));
    }
    if (use.frames_over == 0 || is_disabled) continue;
    report.totals[static_cast<std::size_t>(info_of(Rule::OverBudget).severity)] += use.frames_over;
    if (!settings.lists_repeats)
      report.findings.emplace_back(finding_for(budget, *worst)).count = use.frames_over;
  }
}

}  // namespace pm4::lint
