#include "analysis/index/search.hpp"

#include <map>
#include <tuple>

#include "analysis/describe.hpp"
#include "analysis/mapping/mapping.hpp"
#include "analysis/query/filter.hpp"

namespace pm4 {

FoundRows find_rows(const TraceIndex& index, std::string_view text) {
  const Trace& trace = index.trace();
  Filter filter{text, trace};
  FoundRows found;
  const auto add = [&](std::uint64_t row) {
    if (found.rows.empty() || found.rows.back() < row) found.rows.push_back(static_cast<std::uint32_t>(row));
  };
  for (std::size_t submission = 0; submission < index.size(); ++submission) {
    try {
      const std::shared_ptr<const Contents> contents = trace.contents(submission);
      filter.begin_submission(submission, contents);
      for (Walker walker{trace, submission, contents}; const Step* step = walker.next_packet();) {
        if (!filter.matches(*step) || !index.has(step->id)) continue;
        add(index.row_of_submission(submission));
        add(index.row_of(step->id));
        ++found.packets;
      }
    } catch (const Error&) {
      // Its heading says why it could not be searched to its end.
      if (index.submission(submission).problem.empty()) throw;
      add(index.row_of_submission(submission));
    }
  }
  return found;
}

std::optional<std::uint64_t> find_barrier_call(const TraceIndex& index, PacketId packet,
                                               std::optional<std::uint64_t> call, Direction direction) {
  using vulkan::CallKind;
  const bool is_forward = direction == Direction::Forward;
  for (std::size_t at = packet.submission; at < index.size(); is_forward ? ++at : --at) {
    if (!index.submission(at).problem.empty()) continue;
    std::optional<std::uint64_t> latest;
    const CallMapping mapping{index.trace(), at};
    for (const MappedCall& each : mapping.calls()) {
      const CallKind kind = each.call.kind();
      if (kind != CallKind::Barrier && kind != CallKind::SetEvent && kind != CallKind::ResetEvent &&
          kind != CallKind::WaitEvents) {
        continue;
      }
      const bool is_later = call ? each.id > *call : PacketId{at, each.first_packet} >= packet;
      if (is_forward && is_later) return each.id;
      if (!is_forward && !is_later && each.id != call) latest = each.id;
    }
    if (latest) return latest;
  }
  return std::nullopt;
}

std::vector<HardwareQueue> hardware_queues(const TraceIndex& index) {
  std::vector<HardwareQueue> queues;
  std::map<std::pair<std::size_t, std::string>, std::size_t> places;
  for (std::size_t at = 0; at < index.size(); ++at) {
    const Submission& job = index.trace().submissions()[at];
    const std::string name = describe(Submission{.engine = job.engine,
                                                 .engine_origin = job.engine_origin,
                                                 .ring = job.ring,
                                                 .queue_index = job.queue_index,
                                                 .context = job.context});
    const auto [place, is_new] = places.try_emplace({job.device, name}, queues.size());
    if (is_new) {
      const bool is_alone = index.trace().devices.size() == 1;
      queues.push_back({is_alone ? name : name + " of " + describe(index.trace().device_of(at))});
    }
    queues[place->second].submissions.push_back(at);
  }
  return queues;
}

}  // namespace pm4
