#include "analysis/hang/report.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/hang/log.hpp"
#include "analysis/hang/suspects.hpp"
#include "analysis/hang/trace_points.hpp"
#include "analysis/hang/triage.hpp"

namespace pm4 {
namespace {

void name_gpu(hang::Triage& triage) {
  const hang::Input* source = triage.dump;
  const Device* device = hang::dumped_device(triage);
  if (triage.subject && triage.subject->device().is_virtual) {
    triage.caveat(hang::Kind::VirtualGpu, triage.subject->input);
  }
  if (device == nullptr && triage.subject) {
    source = triage.subject->input;
    device = &triage.subject->device();
  }
  if (device == nullptr || device->gpu_origin != Origin::Input) return;
  triage.claim(hang::Kind::Gpu, Evidence::Exact, name_of(device->gpu), device->gpu.chip != nullptr,
               name_of(device->gpu.generation), source->evidence.kernel, source);
}

/// What the report opens with if nothing says that the GPU hung.
void report_other_finding(hang::Triage& triage) {
  const std::size_t count = triage.report.claims.size();
  if (triage.subject && triage.report.verdict.packet) {
    if (const hang::Tally blocked = find_suspects(triage, {}).blocked; blocked.count > 0)
      triage.claim(hang::Kind::BlockedStream, Evidence::Inferred, blocked.first, triage.subject->input);
  }
  const auto log = std::ranges::find_if(triage.inputs, [](const hang::Input& input) {
    return hang::first_of_incident(input.evidence.log) != nullptr;
  });
  if (log != triage.inputs.end()) {
    triage.claim(hang::Kind::OnlyErrors, Evidence::Exact, *log,
                 std::ranges::count(triage.report.claims, hang::Kind::Error, &hang::Fact::kind) > 0);
  }
  triage.report.has_other_finding = triage.report.claims.size() > count;
}

}  // namespace

HangReport analyse_hang(std::span<const HangInput> inputs) {
  static const HangEvidence kNoEvidence;
  std::vector<std::size_t> order(inputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t index) { return std::string_view{inputs[index].name}; });

  hang::Triage triage;
  for (const std::size_t index : order) {
    const Session& session = *inputs[index].session;
    triage.inputs.push_back({index, inputs[index].name, session,
                             session.trace().hang ? *session.trace().hang : kNoEvidence,
                             inputs[index].submissions});
  }
  find_timeout(triage);
  find_fault(triage);
  review_messages(triage);
  if (!report_loss(triage)) {
    read_cp_registers(triage);
    find_job(triage);
    match_capture(triage);
    locate(triage);
    look_up_fault(triage);
    name_gpu(triage);
    advise(triage);
  }
  triage.report.shows_hang = triage.shows_hang();
  for (const hang::Input& input : triage.inputs)
    triage.report.shows_hang |= input.evidence.is_written_at_hang;
  if (!triage.report.shows_hang) report_other_finding(triage);
  // Registers and waves look the same on a GPU that is merely busy, so they neither show a hang nor deny one.
  triage.report.has_other_finding |= std::ranges::any_of(triage.report.claims, [](const hang::Fact& claim) {
    return claim.kind >= hang::Kind::UnreadableRegisters;
  });
  std::ranges::stable_sort(triage.report.claims, {}, &hang::Fact::rank);
  std::set<hang::Kind> seen;
  std::erase_if(triage.report.caveats, [&](const hang::Fact& one) { return !seen.insert(one.kind).second; });
  return std::move(triage.report);
}

}  // namespace pm4
