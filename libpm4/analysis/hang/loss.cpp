// A job that the virtual device gave up on. Its capture says where it stopped, so nothing has to be guessed.

#include <algorithm>

#include "analysis/hang/suspects.hpp"
#include "trace/buffer_map.hpp"

namespace pm4::hang {
namespace {

/// Empty if the capture lacks it, as it does a packet that was written after the submit call.
std::optional<JobPacket> packet_of(SubmissionRef job, const DeviceLoss::Stop& stop) {
  std::optional<JobPacket> found;
  std::vector<std::optional<Address>> latest_by_depth;
  for (Walker walker = job.walk(); const Step* step = walker.next_packet();) {
    const std::size_t depth = step->ib->depth;
    latest_by_depth.resize(depth + 1);
    latest_by_depth[depth] = step->va();
    if (step->va() != stop.va || step->ib->engine != stop.engine) continue;
    const JobPacket packet = job.packet(*step);
    if (packet.name != stop.packet) continue;
    // An IB may be run several times.
    const bool has_same_root = step->ib->root == walker.contents().roots.data() + stop.root;
    if (has_same_root && (depth == 0 || latest_by_depth[depth - 1] == Address{stop.caller.value_or(0)}))
      return packet;
    if (!found) found = packet;
  }
  return found;
}

std::optional<JobPacket> report_stop(Triage& triage, const Input& input, const DeviceLoss::Stop& stop) {
  const std::optional<JobPacket> packet =
      triage.subject && stop.va ? packet_of(*triage.subject, stop) : std::nullopt;
  triage.claim(Kind::StoppedAt, Evidence::Exact, packet, stop.packet, stop.va, stop.cause, stop.address,
               stop.found, input);
  return packet;
}

void report_page(Triage& triage, Address address, Engine engine) {
  const Address page{address.value() / kPageSize.count * kPageSize.count};
  triage.report.verdict.fault = page;
  triage.fault = {.page = page,
                  .client = engine == Engine::Sdma ? Fault::Client::Sdma : Fault::Client::CommandProcessor,
                  .is_of_user = true};
  look_up_fault(triage);
}

/// The first address that a job's packets access in a buffer that has been freed.
std::optional<AddressUse> first_use_after_free(SubmissionRef job) {
  const BufferMap* const buffers = job.device().buffers.get();
  std::optional<AddressUse> first;
  Processor cp{job.input->session.trace(), {Follow::Registers::Chosen, Follow::Addresses::UserData}};
  job.run(cp, [&](const Step&, const Effects& effects) {
    for (const AddressUse& use : effects.addresses) {
      if (first || buffers == nullptr || use.access == spec::Access::None ||
          use.evidence() != Evidence::Exact)
        continue;
      const BufferMap::Entry* const entry = buffers->find(use.va, job.index);
      if (entry != nullptr && entry->is_freed_at(job.index)) first = use;
    }
  });
  return first;
}

/// RADV lists the buffers that a command buffer uses. If one is gone, the kernel refuses the job before it
/// can fault, and the device is lost all the same.
bool report_refusal(Triage& triage, SubmissionRef job) {
  const std::optional<AddressUse> use = first_use_after_free(job);
  if (!use) return false;
  Walker walker = job.walk();
  const JobPacket packet = job.packet(advance_to(walker, use->packet));
  const Engine engine = job.submission().engine;
  triage.subject = job;
  triage.has_failure = triage.has_ib_contents = triage.is_packet_exact = true;
  triage.report.verdict = {
      std::string{name_of(engine)}, std::nullopt, packet.ib, packet.name, std::nullopt, Evidence::Inferred};
  triage.claim(Kind::RefusedJob, Evidence::Exact, job.index, job.input).packet = job.link(0);
  triage.claim(Kind::Suspect, Evidence::Inferred, packet, SuspectReason::FirstAfterFree,
               fact(Kind::Scope, Scope::Job));
  name_call(triage, packet);
  make_excerpt(triage, {}, packet, std::nullopt);
  report_page(triage, use->va, engine);
  triage.report.next_steps.push_back(fact(Kind::RunState, false));
  return true;
}

}  // namespace

bool report_loss(Triage& triage) {
  const auto input =
      std::ranges::find_if(triage.inputs, [](const Input& each) { return !each.evidence.losses.empty(); });
  if (input == triage.inputs.end() || triage.dump != nullptr || triage.shows_hang()) return false;
  const DeviceLoss& loss = input->evidence.losses.front();
  if (loss.stops.empty()) return report_refusal(triage, {&*input, *loss.submission});
  const DeviceLoss::Stop& stop = loss.stops.front();
  triage.has_failure = true;
  triage.claim(Kind::LostJob, Evidence::Exact, name_of(loss.engine), loss.context, loss.sequence,
               stop.is_fault(), loss.is_at_exit,
               only_if(input->evidence.losses.size() > 1, input->evidence.losses.size() - 1), *input);
  triage.report.verdict = {.ring = std::string{name_of(stop.engine)},
                           .seq = loss.sequence,
                           .packet = only_if(!stop.packet.empty(), std::string_view{stop.packet}),
                           .evidence = Evidence::Exact};
  if (loss.submission) {
    triage.subject = {&*input, *loss.submission};
    triage.has_ib_contents = triage.is_packet_exact = true;
    triage.claim(Kind::CapturedJob, Evidence::Exact, loss.submission, *input, fact(Kind::LossRecord)).packet =
        triage.subject->link(0);
  }

  const std::optional<JobPacket> packet = report_stop(triage, *input, stop);
  if (packet) {
    triage.report.verdict.ib = packet->ib;
    if (stop.cause == DeviceLoss::Cause::Wait) explain_wait(triage, *packet);
    if (!packet->is_in_ring) name_call(triage, *packet);
    make_excerpt(triage, {}, packet, std::nullopt);
  }
  for (const DeviceLoss::Stop& other : std::span{loss.stops}.subspan(1)) report_stop(triage, *input, other);
  if (stop.is_fault() && stop.address) report_page(triage, *stop.address, stop.engine);
  triage.report.next_steps.push_back(triage.subject ? fact(Kind::RunState, false) : fact(Kind::GetCapture));
  return true;
}

}  // namespace pm4::hang
