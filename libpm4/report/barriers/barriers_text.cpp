#include <utility>

#include "codec/format.hpp"
#include "report/barriers/barrier_text.hpp"
#include "report/barriers/barrier_view.hpp"
#include "report/barriers/barriers.hpp"
#include "report/barriers/pairs.hpp"
#include "report/barriers/summary.hpp"
#include "report/describe.hpp"
#include "support/text.hpp"

namespace pm4 {
namespace {

/// The label is left out of the rows after its first.
Output& labelled_row(Output& out, std::string_view label, bool is_first = true) {
  constexpr std::size_t kLabelWidth = 9;
  if (!is_first) label = "";
  return (out << "  ").styled(Style::Dim, label).spaces(kLabelWidth - label.size());
}

void write_demand(Output& out, const BarrierView::Demand& demand) {
  out << demand.subject;
  const auto write_scope = [&out](std::string_view before, const BarrierView::Demand::Scope& scope) {
    if (!scope.stages.empty()) out << before << scope.stages;
    if (!scope.accesses.empty()) out << " (" << scope.accesses << ')';
  };
  write_scope(demand.destination.stages.empty() ? ": after " : ": ", demand.source);
  write_scope(" -> ", demand.destination);
  if (!demand.transition.empty()) out << (demand.source.stages.empty() ? ": " : ", ") << demand.transition;
  out << '\n';
}

void write_barrier_view(Output& out, const BarrierView& view) {
  (out << '\n').styled(view.call ? Style::Call : Style::Sync, view.title) << view.context;
  if (!view.alert.empty()) (out << " - ").styled(Style::Warning, view.alert);
  out << '\n';
  for (const BarrierView::Demand& demand : view.request)
    write_demand(labelled_row(out, "asks", &demand == view.request.data()), demand);
  const auto write_rows = [&out](std::string_view label, const std::vector<std::string>& lines) {
    for (const std::string& line : lines) labelled_row(out, label, &line == lines.data()) << line << '\n';
  };
  write_rows("does", view.effect);
  if (!view.work.empty()) labelled_row(out, "work") << view.work << '\n';
  write_rows(view.work.empty() ? "work" : "", view.driver_work);
  write_rows("verdict", view.verdict);
  write_rows("use", view.suggestion);
  for (const BarrierView::CallLink& other : view.merged_with) {
    (&other == view.merged_with.data() ? labelled_row(out, "merged") << "with #" : out << ", #") << other.id;
  }
  if (!view.merged_with.empty()) out << (view.has_more_merged ? " and more\n" : "\n");
}

void write_barrier_packets(Output& out, const BarrierView& view) {
  bool is_first = true;
  const auto row = [&]() -> Output& { return labelled_row(out, "packets", std::exchange(is_first, false)); };
  for (const BarrierView::Member& member : view.packets) {
    if (view.call && member.writer)
      (row() << BarrierView::kServes << ", written by ").styled(Style::Call, member.writer->text) << '\n';
    write_packet(row(), member.packet, {member.place.offset, member.place.va}, Detail::Brief);
    if (!member.partner_text.empty())
      row().spaces(member.place.va ? 24 : 11).styled(Style::Dim, member.partner_text) << '\n';
  }
}

}  // namespace

void write_barriers(Output& out, const Session& session, Range submissions, BarrierDetail detail) {
  if (detail == BarrierDetail::Pairs) return write_pairs(out, session, submissions);
  const BarrierSurvey survey = survey_barriers(session, submissions);
  write_barrier_summary(out, survey, detail == BarrierDetail::Summary);
  if (detail == BarrierDetail::Summary) return;
  const Trace& trace = session.trace();
  std::optional<std::size_t> device;
  std::uint64_t barriers = 0;
  std::uint64_t empty = 0;
  std::uint64_t inferred = 0;
  std::uint64_t groups = 0;
  std::uint64_t drains = 0;
  analyse_sync(session, submissions, [&](std::size_t index, const SubmissionSync& sync, bool is_first_part) {
    if (is_first_part) {
      const Submission& submission = trace.submissions()[index];
      if (device) out << '\n';
      if (std::exchange(device, submission.device) != submission.device)
        out.styled(Style::Heading, "GPU " + describe_device_of(trace, index)) << '\n';
      out << Style::Heading << "Submission " << index << ": " << describe(submission) << Style::Plain << '\n';
    }
    if (sync.groups.empty() && sync.barriers.empty()) out << "  no sync packets found\n";
    const std::vector<DriverWork> work = work_of_barriers(session, index, sync);
    for (const BarrierEntry& entry : entries_of(sync)) {
      BarrierView view = view_of(sync, entry);
      add_findings(view, sync, index, survey, work);
      write_barrier_view(out, view);
      if (detail == BarrierDetail::Packets) write_barrier_packets(out, view);
      if (entry.barrier == nullptr) continue;
      empty += entry.barrier->produced_nothing() ? 1 : 0;
      inferred += mapping_evidence(sync, entry) == Evidence::Exact ? 0 : 1;
    }
    barriers += sync.barriers.size();
    groups += sync.groups.size();
    for (const SyncGroup& group : sync.groups) drains += group.outcome.drains ? 1 : 0;
  });
  const std::vector<QueueLink> links = queue_links(trace, submissions);
  if (!links.empty()) (out << '\n').styled(Style::Heading, "Between submissions") << '\n';
  for (const QueueLink& link : links) out << "  " << describe(link) << '\n';
  out << '\n';
  if (trace.calls != nullptr) {
    out << counted(barriers, "barrier");
    if (inferred != 0) out << " (" << inferred << " with an inferred mapping)";
    out << ", of which " << empty << " produced nothing; ";
  }
  out << counted(groups, "group") << " of sync packets, of which " << drains
      << (drains == 1 ? " drains" : " drain") << " the pipeline\n";
}

}  // namespace pm4
