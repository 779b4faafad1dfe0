#include "report/view/search.hpp"

#include <map>
#include <tuple>

#include "analysis/query/filter.hpp"
#include "analysis/sync/sync.hpp"
#include "cp/tracker.hpp"
#include "report/describe.hpp"
#include "trace/calls/recording.hpp"

namespace pm4 {

FoundRows find_rows(const TraceIndex& index, std::string_view text) {
  constexpr std::uint64_t kMostFound = 20'000'000;
  const Session& session = index.session();
  Filter filter{text, session};
  FoundRows found;
  const auto add = [&](std::uint64_t row) {
    if (found.rows.empty() || found.rows.back() < row) found.rows.push_back(static_cast<std::uint32_t>(row));
  };
  for (std::size_t submission = 0; submission < index.size(); ++submission) {
    try {
      const std::shared_ptr<const Contents> contents = session.trace().contents(submission);
      filter.begin_submission(submission, contents);
      for (Walker walker{session, submission, contents}; const Step* step = walker.next_packet();) {
        if (!index.has(step->id)) break;
        if (!filter.matches(*step)) continue;
        found.is_cut_short = found.packets == kMostFound;
        if (found.is_cut_short) return found;
        add(index.row_of_submission(submission));
        add(index.row_of(step->id));
        ++found.packets;
      }
    } catch (const Error&) {
      // Its heading says why it could not be searched to its end.
      if (index.submission(submission).problem.empty()) throw;
    }
    if (!index.submission(submission).problem.empty()) add(index.row_of_submission(submission));
  }
  return found;
}

std::optional<PacketId> work_near(const TraceIndex& index, PacketId id) {
  const std::uint64_t row = index.row_of(id);
  for (const auto& [from, direction] : {std::pair{row - 1, Direction::Forward}, {row, Direction::Backward}}) {
    for (auto found = index.find_next(from, kWorkCategories, direction); found;
         found = index.find_next(*found, kWorkCategories, direction)) {
      const Row candidate = index.row(*found);
      if (candidate.id.submission != id.submission) break;
      if (is_work(candidate.step())) return candidate.id;
    }
  }
  return std::nullopt;
}

std::uint64_t main_packet_of(const TraceIndex& index, std::size_t submission, const SubmissionSync& sync,
                             const MappedCall& call) {
  const api::CallKind kind = call.call.kind();
  if (call.packets > 0 && (kind == api::CallKind::Draw || kind == api::CallKind::Dispatch)) {
    const Category wanted = kind == api::CallKind::Draw ? Category::Draw : Category::Dispatch;
    for (std::uint64_t packet = call.end_packet; packet-- > call.first_packet;) {
      if (index.packet({submission, packet}).packet.category() == wanted) return packet;
    }
  }
  const Barrier* barrier = sync.find_barrier(call.id);
  if (barrier == nullptr || barrier->packets.empty()) return call.first_packet;
  return sync.packets[barrier->packets.front()].place.id.index;
}

bool is_barrier_call(api::CallKind kind) {
  using enum api::CallKind;
  return kind == api::CallKind::Barrier || kind == SetEvent || kind == ResetEvent || kind == WaitEvents;
}

std::optional<std::uint64_t> find_barrier_call(const TraceIndex& index, PacketId packet,
                                               std::optional<std::uint64_t> call, Direction direction) {
  const bool is_forward = direction == Direction::Forward;
  // The id of an OpenCL call says nothing of its place among Vulkan's.
  if (call && *call < index.session().trace().calls->host_calls().size()) call.reset();
  for (std::size_t at = packet.submission; at < index.size(); is_forward ? ++at : --at) {
    if (!index.submission(at).problem.empty()) continue;
    std::optional<std::uint64_t> latest;
    const auto mapping = index.session().calls_of(at);
    for (const MappedCall& each : mapping->calls()) {
      if (!is_barrier_call(each.call.kind())) continue;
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
  std::map<QueueId, std::size_t> places;
  for (std::size_t at = 0; at < index.size(); ++at) {
    const Submission& job = index.session().trace().submissions()[at];
    const auto [place, is_new] = places.try_emplace(job.queue(job.engine), queues.size());
    if (is_new) {
      const std::string name = describe(Submission{.engine = job.engine,
                                                   .engine_origin = job.engine_origin,
                                                   .ring = job.ring,
                                                   .queue_index = job.queue_index,
                                                   .context = job.context});
      const bool is_alone = index.session().trace().devices.size() == 1;
      queues.push_back({is_alone ? name : name + " of " + describe_device_of(index.session().trace(), at)});
    }
    queues[place->second].submissions.push_back(at);
  }
  return queues;
}

}  // namespace pm4
