// The API call behind a packet.

#include <map>
#include <tuple>

#include "analysis/hang/suspects.hpp"
#include "api/vulkan/mapping.hpp"

namespace pm4::hang {
namespace {

/// The last of the driver's notes that the walk passes on its way to the packet.
const CommandNote* note_before(SubmissionRef subject, std::uint64_t packet) {
  std::map<std::tuple<std::size_t, std::optional<Address>, Dwords>, const CommandNote*> notes;
  for (const CommandNote& note : subject.input->evidence.commands) {
    if (note.submission == subject.index) notes[{note.root, note.ib, note.offset}] = &note;
  }
  const CommandNote* last = nullptr;
  std::optional<std::uint32_t> trace_point;
  for (Walker walker = subject.walk(); const Step* step = notes.empty() ? nullptr : walker.next_packet();) {
    const auto root = static_cast<std::size_t>(step->ib->root - walker.contents().roots.data());
    const auto found =
        notes.find({root, step->ib->link == Ib::Link::Root ? std::nullopt : step->ib->va, step->offset()});
    // Where part of the listing is missing, so may be the notes that came after the last one.
    const auto point = trace_point_of(step->packet);
    if (step->packet.damage() == Damage::Gap || (point && trace_point && *point > *trace_point + 1))
      last = nullptr;
    if (point) trace_point = point;
    if (found != notes.end()) last = found->second;
    if (step->id.index == packet) break;
  }
  return last;
}

}  // namespace

void name_call(Triage& triage, const JobPacket& packet) {
  const SubmissionRef subject = *triage.subject;
  const Link link = packet.link();
  const CallMapping mapping{subject.input->session, subject.index};
  if (const PacketRun* run = mapping ? &mapping.run_at(link.id.index) : nullptr;
      run != nullptr && run->owner != Owner::Unknown) {
    triage.claim(Kind::Call, triage.is_packet_exact ? run->evidence : Evidence::Inferred, link, subject.input,
                 run->evidence == Evidence::Exact, packet);
    triage.has_call = true;
  } else if (const CommandNote* note = note_before(subject, link.id.index)) {
    triage.claim(Kind::NotedCall, Evidence::Inferred, note->names, subject.input, packet);
    triage.has_call = true;
  }
}

}  // namespace pm4::hang
