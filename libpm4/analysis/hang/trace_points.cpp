#include "analysis/hang/trace_points.hpp"

namespace pm4::hang {

constexpr std::uint32_t kTracePointMark = 0xcafe0000;
constexpr std::uint32_t kTracePointMask = 0xffff;

std::optional<std::uint32_t> trace_point_of(const Packet& packet) {
  if (packet.kind() != PacketKind::Nop || packet.size() != 2 || !packet.view().is_known(1))
    return std::nullopt;
  const std::uint32_t body = packet.dwords()[1];
  return (body & ~kTracePointMask) == kTracePointMark ? std::optional{body & kTracePointMask} : std::nullopt;
}

std::optional<TracedRange> range_after(SubmissionRef submission, std::uint32_t last_reached) {
  std::optional<TracedRange> range;
  if (last_reached == 0) range.emplace();
  // A secondary command buffer counts from 1 again, in the dword after the primary's.
  std::optional<Address> counter;
  std::optional<Address> written;
  for (Walker walker = submission.walk(); const Step* step = walker.next_packet();) {
    const std::optional<std::uint32_t> point = trace_point_of(step->packet);
    if (point && !counter) counter = written;
    if (point && (!written || written == counter)) {
      if (range) {
        range->packets.end = step->id.index - (written ? 1 : 0);
        range->next = point;
        break;
      }
      if (*point == (last_reached & kTracePointMask)) range = {.packets = {.first = step->id.index + 1}};
    }
    written = step->packet.field<Address>(FieldId::DstMemAddr);
  }
  return range;
}

const TraceProgress* trace_progress_of(const Inquiry& inquiry) {
  for (const Input& input : inquiry.inputs) {
    if (!input.evidence.trace_progress.empty()) return &input.evidence.trace_progress.back();
  }
  return nullptr;
}

}  // namespace pm4::hang
