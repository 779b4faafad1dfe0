#include "api/opencl/mapping.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "cp/shader_stages.hpp"
#include "cp/tracker.hpp"

namespace pm4::opencl {
namespace {

/// A command's packets are taken to be those up to its last dispatch or copy. The driver writes state, and
/// the barrier that the command before it asked for, only when it has work that needs them.
class DirectMapper {
 public:
  DirectMapper(const api::Submit& submit, std::span<const api::Tie> ties) : ties_(ties) {
    if (!ties.empty())
      lists_.command_buffers.push_back({submit.command_buffers.data(), submit.primaries.data()});
  }

  void add(const Step& step, bool starts_command, std::uint64_t skipped) {
    const std::uint64_t index = step.id.index;
    while (!ties_.empty() && ties_[0].packet < index) ties_ = ties_.subspan(1);
    const bool is_tied = !ties_.empty() && ties_[0].packet == index;
    const bool is_in_ring = step.ib->kind() == Root::Kind::Ring;
    has_begun_ |= is_tied || (starts_command && !is_in_ring);
    PacketRun run{index, index + 1 + skipped, Dwords{step.packet.size() + skipped}};
    if (step.packet.category() == Category::Padding || step.packet.kind() == PacketKind::IndirectBuffer) {
      run.owner = step.packet.category() == Category::Padding ? Owner::Padding : Owner::Chaining;
      run.evidence = Evidence::Exact;
    } else if (lists_.command_buffers.empty()) {
      run.owner = Owner::Housekeeping;
    } else if (!has_begun_ || ties_.empty()) {
      run.owner = has_begun_ ? Owner::Postamble : Owner::Preamble;
      if (is_in_ring) run.evidence = Evidence::Exact;
    } else {
      run.owner = Owner::Call;
      run.is_internal = is_tied && ties_[0].is_internal;
      if (is_tied) run.evidence = ties_[0].evidence;
      count(run, ties_[0]);
    }
    const auto key = [](const PacketRun& of) {
      return std::tuple{of.call, of.owner, of.evidence, of.is_internal};
    };
    if (lists_.runs.empty() || key(lists_.runs.back()) != key(run)) return lists_.runs.push_back(run);
    lists_.runs.back().end = run.end;
    lists_.runs.back().dwords += run.dwords;
  }

  CallMapping::Lists finish() && {
    for (MappedCommandBuffer& queue : lists_.command_buffers)
      queue.end_call = static_cast<CallIndex>(lists_.calls.size());
    return std::move(lists_);
  }

 private:
  void count(PacketRun& run, const api::Tie& tie) {
    const auto [place, is_new] = places_.try_emplace(tie.call, static_cast<CallIndex>(lists_.calls.size()));
    if (is_new) {
      lists_.calls.push_back(
          {.call = tie.call->call, .id = tie.call->id, .first_packet = run.first, .host = tie.call});
    }
    MappedCall& call = lists_.calls[run.call = place->second];
    call.end_packet = run.end;
    ++call.packets;
    call.dwords += run.dwords;
    call.internal_dispatches += run.is_internal ? 1 : 0;
    if (!tie.is_internal) call.host_evidence = tie.evidence;
  }

  std::span<const api::Tie> ties_;  ///< From the next.
  CallMapping::Lists lists_;
  std::map<const api::HostCall*, CallIndex> places_;
  bool has_begun_ = false;
};

}  // namespace

api::Submit direct_submit(const api::Ties::OfSubmission& ties) {
  if (ties.ties.empty()) return {};
  const api::Value queue = ties.ties[0].call->call.args()["command_queue"];
  return {.command_buffers = {{.handle = queue.number(), .name = queue.text(), .is_host_queue = true}},
          .primaries = {{0, 0, 0}}};
}

CallMapping::Lists map_calls(const Session& session, std::size_t submission,
                             const std::shared_ptr<const Contents>& contents,
                             const api::Ties::OfSubmission& ties) {
  const Generation generation = session.trace().device_of(submission).gpu.generation;
  const RegisterOffset program = shader_registers(generation)[Stage::Cs].address_low.offset;
  DirectMapper mapper{*contents->calls, ties.ties};
  StateTracker tracker{session.trace()};
  tracker.begin_submission(submission, *contents);
  for (Walker walker{session, submission, contents}; const Step* step = walker.next();) {
    tracker.visit(*step);
    if (step->kind != Step::Kind::Packet) continue;
    // The preamble names no shader.
    const bool names_shader =
        std::ranges::count(tracker.writes(), program, &StateTracker::Change::offset) != 0;
    mapper.add(*step, names_shader, walker.skip_padding());
  }
  return std::move(mapper).finish();
}

void add_parents(CallMapping::Lists& lists, const api::Submit& submit, const api::Ties::OfSubmission& ties) {
  if (ties.ties.empty()) return;
  std::vector<std::size_t> firsts{0};
  for (const api::CommandBuffer& buffer : submit.command_buffers)
    firsts.push_back(firsts.back() + buffer.calls.size());
  std::vector<std::size_t> next;
  next.reserve(lists.command_buffers.size());
  for (const MappedCommandBuffer& buffer : lists.command_buffers)
    next.push_back(firsts[static_cast<std::size_t>(buffer.recorded - submit.command_buffers.data())]);
  for (MappedCall& call : lists.calls) {
    const api::Tie& tie = ties.ties.at(next[call.command_buffer]++);
    call.host = tie.call;
    call.host_evidence = tie.evidence;
  }
}

}  // namespace pm4::opencl
