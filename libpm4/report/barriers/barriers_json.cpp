#include <functional>

#include "codec/summary.hpp"
#include "report/barriers/barrier_text.hpp"
#include "report/barriers/barrier_view.hpp"
#include "report/barriers/barriers.hpp"
#include "report/barriers/pairs.hpp"
#include "report/barriers/summary.hpp"
#include "report/barriers/verdict_text.hpp"
#include "report/call_text.hpp"
#include "report/resource_text.hpp"
#include "report/trace_json.hpp"

namespace pm4 {
namespace {

std::optional<std::string_view> stall_name(Stall stall) {
  return stall == Stall::None ? std::nullopt : std::optional{name_of(stall)};
}

class BarrierRecords {
 public:
  BarrierRecords(Output& out, const Session& session, Range submissions)
      : json_(out), session_(session), survey_(survey_barriers(session, submissions)) {
    for (std::size_t device = 0; device < session.trace().devices.size(); ++device)
      write_device_record(json_, session.trace(), device);
    write_barrier_summary_json(json_, survey_);
  }

  void part(std::size_t index, const SubmissionSync& sync, bool is_first) {
    if (is_first) write_submission_record(json_, session_.trace(), index);
    work_ = work_of_barriers(session_, index, sync);
    for (const SyncGroup& group : sync.groups) write_group(sync, group, index);
    for (const Pairing& pairing : sync.pairings) write_pairing(sync, pairing);
    for (const Barrier& barrier : sync.barriers) {
      write_command_record(json_, sync.mapping, *sync.mapping.call(barrier.call), index);
      write_barrier(sync, barrier, index);
    }
  }

  void link(const QueueLink& link) {
    json_.begin_record("link").member("type", name_of(link.kind)).member("handle", Hex{link.handle});
    json_.member("name", unless_empty(link.name));
    write_party("signal", link.signaller, link.signalled_value);
    write_party("wait", link.waiter, link.awaited_value);
    json_.member("evidence", name_of(link.evidence)).end_record();
  }

 private:
  template <class Enum>
  void write_set(std::string_view key, EnumSet<Enum> set) {
    json_.key(key).begin_array();
    set.for_each([this](Enum member) { json_.value(name_of(member)); });
    json_.end_array();
  }

  void write_waits(std::string_view key, const Waits& waits) {
    json_.key(key).begin_object();
    waits.all().for_each([&](WorkKind work) { json_.member(name_of(work), name_of(waits.of(work))); });
    json_.end_object();
  }

  /// Leaves the object open.
  JsonWriter& begin_outcome(std::string_view key, const Outcome& outcome) {
    json_.key(key).begin_object();
    write_waits("waits", outcome.waits);
    write_waits("waits_up_to_signal", outcome.older_waits);
    json_.member("outside_wait", stall_name(outcome.outside_wait)).member("stall", stall_name(outcome.stall));
    write_set("writes_back", outcome.writes_back);
    write_set("invalidates", outcome.invalidates);
    write_set("partial", outcome.partial);
    write_set("not_awaited", outcome.unawaited);
    if (outcome.signals_after) {
      write_set("signals_after", *outcome.signals_after);
    } else {
      json_.member("signals_after", std::nullopt);
    }
    json_.member("drains", outcome.drains).member("shares_drain", outcome.shares_drain);
    json_.member("conditional", outcome.is_conditional);
    return json_.member("incomplete", outcome.is_incomplete);
  }

  /// Leaves the object open.
  JsonWriter& begin_place(const SubmissionSync& sync, const PacketPlace& place) {
    json_.begin_object().member("submission", place.id.submission).member("index", place.id.index);
    json_.member("offset", place.offset)
        .member("va", place.va)
        .member("name", place.name)
        .member("command", place.call);
    if (place.call) json_.member("evidence", name_of(writer_evidence(sync.mapping, place)));
    return json_;
  }

  void write_packet(const SubmissionSync& sync, const SyncPacket& member) {
    const std::string summary = render([&](Output& out) { write_summary(out, member.packet); });
    begin_place(sync, member.place).member("summary", unless_empty(summary)).end_object();
  }

  void write_group(const SubmissionSync& sync, const SyncGroup& group, std::size_t submission) {
    json_.begin_record("sync").member("submission", submission).key("packets").begin_array();
    for (SyncIndex index = group.first; index < group.end; ++index) write_packet(sync, sync.packets[index]);
    json_.end_array().key("barriers").begin_array();
    for (const SyncIndex barrier : group.barriers)
      json_.value(sync.mapping.call(sync.barriers[barrier].call)->id);
    json_.end_array();
    const Queue queue = sync.packets[group.first].packet.target().queue;
    begin_outcome("effect", group.outcome)
        .key("text")
        .array(describe(group.outcome, queue))
        .end_object()
        .end_record();
  }

  void write_pairing(const SubmissionSync& sync, const Pairing& pairing) {
    json_.begin_record("pairing").member("type", pairing.kind == Pairing::Kind::Pws ? "pws" : "memory");
    json_.key("signal");
    begin_place(sync, pairing.signal).end_object().key("wait");
    begin_place(sync, sync.packets[pairing.wait].place).end_object();
    write_set("after", pairing.after);
    json_.member("other_queue", pairing.is_other_queue).member("overlapped", pairing.overlapped);
    json_.member("evidence", name_of(pairing.evidence)).end_record();
  }

  JsonWriter& write_object_members(const api::Value& handle) {
    return json_.member("handle", Hex{handle.number()}).member("name", unless_empty(handle.text()));
  }

  void write_dependency(const SyncDependency& dependency, Evidence extra) {
    json_.begin_object().member("type", name_of(dependency.kind));
    json_.key("src_stages")
        .array(dependency.source.stages)
        .key("src_access")
        .array(dependency.source.accesses);
    json_.key("dst_stages")
        .array(dependency.destination.stages)
        .key("dst_access")
        .array(dependency.destination.accesses);
    if (dependency.is_extra) json_.member("added_by_driver", true).member("evidence", name_of(extra));
    if (dependency.object) write_object_members(dependency.object);
    if (!dependency.old_layout.empty()) {
      json_.member("old_layout", dependency.old_layout).member("new_layout", dependency.new_layout);
    }
    if (dependency.kind == SyncDependency::Kind::Attachment)
      json_.member("attachment", dependency.attachment);
    if (dependency.kind == SyncDependency::Kind::Subpass) {
      const auto inside = [](std::uint32_t subpass) {
        return subpass == SyncDependency::kExternal ? std::nullopt : std::optional{subpass};
      };
      json_.member("src_subpass", inside(dependency.from)).member("dst_subpass", inside(dependency.to));
    } else if (dependency.from != dependency.to) {
      json_.member("src_queue_family", dependency.from).member("dst_queue_family", dependency.to);
    }
    json_.end_object();
  }

  void write_barrier(const SubmissionSync& sync, const Barrier& barrier, std::size_t submission) {
    const MappedCall& call = *sync.mapping.call(barrier.call);
    json_.begin_record("barrier").member("submission", submission).member("command", call.id);
    json_.member("name", call.call.name()).member("type", name_of(barrier.request.kind));
    json_.member("label", sync.mapping.label_of(call)).key("dependencies").begin_array();
    for (const SyncDependency& dependency : barrier.request.dependencies)
      write_dependency(dependency, sync.extra_dependencies);
    json_.end_array().key("events").begin_array();
    for (const api::Value& event : barrier.request.events) {
      json_.begin_object();
      write_object_members(event).end_object();
    }
    json_.end_array()
        .member("result", name_of(barrier.result))
        .member("evidence", name_of(Evidence::Inferred))
        .member("mapping_evidence", name_of(mapping_evidence(sync, {&barrier})));
    json_.key("merged_with")
        .array(sync.merged_with(barrier, BarrierView::kMostMerged))
        .key("packets")
        .begin_array();
    for (const SyncPacket* member : sync.packets_of(barrier)) write_packet(sync, *member);
    json_.end_array();
    begin_outcome("effect", barrier.outcome).key("text").array(describe(sync, barrier)).end_object();
    if (barrier.gang_outcome) begin_outcome("gang_effect", *barrier.gang_outcome).end_object();
    write_driver_work(json_, driver_work_of(work_, sync.mapping, call), submission);
    write_verdict_members(json_, *survey_.find(call.id));
    json_.end_record();
  }

  void write_party(std::string_view key, const std::optional<QueueParty>& party,
                   std::optional<std::uint64_t> value) {
    if (!party) {
      json_.member(key, std::nullopt);
      return;
    }
    json_.key(key).begin_object().member("submission", party->submission);
    json_.member("call", party->call == nullptr ? std::nullopt : std::optional{party->call->call.name()});
    json_.member("value", value).end_object();
  }

  JsonWriter json_;
  const Session& session_;
  BarrierSurvey survey_;
  std::vector<DriverWork> work_;  ///< Of the current submission.
};

}  // namespace

void write_barriers_json(Output& out, const Session& session, Range submissions, BarrierDetail detail) {
  if (detail == BarrierDetail::Pairs) return write_pairs_json(out, session, submissions);
  BarrierRecords records{out, session, submissions};
  if (detail == BarrierDetail::Summary) return;
  analyse_sync(session, submissions, std::bind_front(&BarrierRecords::part, &records));
  for (const QueueLink& link : queue_links(session.trace(), submissions)) records.link(link);
}

}  // namespace pm4
