#include "report/barriers/pairs.hpp"

#include <optional>

#include "analysis/hazards/hazard_text.hpp"
#include "report/call_text.hpp"

namespace pm4 {
namespace {

/// Gives each pair with the calls that wrote its two packets, which may be null.
template <class Take>
void for_each_pair(const Session& session, Range submissions, Take take) {
  find_conflicts(session, submissions, [&](const Conflict& pair, const CallMapping& mapping) {
    const PacketId first = pair.earlier.packet.id;
    const bool is_apart = first.submission != pair.later.packet.id.submission;
    const std::shared_ptr<const CallMapping> other = is_apart ? session.calls_of(first.submission) : nullptr;
    const MappedCall* earlier = (is_apart ? *other : mapping).writer_of(first.index);
    const MappedCall* later = mapping.writer_of(pair.later.packet.id.index);
    // Draws into one target keep their order. Only the step from one render pass to the next is news.
    const bool is_new_pass =
        earlier != nullptr && later != nullptr &&
        (is_apart || later->render_pass == kNoCall ||
         (earlier->render_pass != later->render_pass && earlier != mapping.call(later->render_pass)));
    if (pair.is_hazard() || !pair.ordering.needed.empty() || is_new_pass) take(pair, earlier, later);
  });
}

void write_place(Output& out, PacketId id) { out << "packet:" << id.submission << ':' << id.index; }

void write_side(Output& out, const Conflict::Side& side, const MappedCall* call) {
  if (call != nullptr) {
    write_call_name(out, *call);
  } else {
    write_place(out << side.packet.name << ' ', side.packet.id);
  }
}

void write_place_members(JsonWriter& json, PacketId id) {
  json.member("submission", id.submission).member("index", id.index);
}

}  // namespace

void write_pairs(Output& out, const Session& session, Range submissions) {
  bool is_empty = true;
  for_each_pair(session, submissions,
                [&](const Conflict& pair, const MappedCall* earlier, const MappedCall* later) {
                  is_empty = false;
                  write_subject(out, pair.resource, Address{pair.shared.first});
                  write_side(out << ", " << name_of(pair.type) << ": ", pair.earlier, earlier);
                  write_side(out << ", then ", pair.later, later);
                  out << "\n  ";
                  if (pair.spans_queues()) {
                    out.styled(Style::Warning, "hazard") << ": no semaphore or fence orders their queues";
                  } else if (pair.is_hazard()) {
                    write_steps(out.styled(Style::Warning, "hazard") << ": it lacks ", pair.ordering.missing,
                                Queue::Gfx);
                  } else if (pair.ordering.packets().empty()) {
                    out << "the hardware keeps them in order by itself";
                  } else {
                    out << "ordered by";
                    for (const Moment moment : pair.ordering.packets())
                      write_place(out << ' ', packet_at(moment));
                  }
                  out << '\n';
                });
  if (is_empty) out << "No two accesses are seen to conflict\n";
}

void write_pairs_json(Output& out, const Session& session, Range submissions) {
  JsonWriter json{out};
  for_each_pair(
      session, submissions, [&](const Conflict& pair, const MappedCall* earlier, const MappedCall* later) {
        const auto id_of = [](const MappedCall* call) {
          return call != nullptr ? std::optional{call->id} : std::nullopt;
        };
        json.begin_record("pair").member("type", name_of(pair.type));
        json.member("resource", unless_empty(pair.resource.label))
            .member("address", Address{pair.shared.first});
        json.member("earlier_command", id_of(earlier)).member("command", id_of(later));
        for (const Conflict::Side* side : {&pair.earlier, &pair.later}) {
          write_place_members(json.key(side == &pair.earlier ? "earlier" : "later").begin_object(),
                              side->packet.id);
          json.member("name", side->packet.name).member("agent", name_of(side->path.agent)).end_object();
        }
        json.member("hazard", pair.is_hazard());
        write_steps_member(json, "needs", pair.ordering.needed);
        write_steps_member(json, "missing", pair.ordering.missing);
        json.key("ordered_by").begin_array();
        for (const Moment moment : pair.ordering.packets()) {
          write_place_members(json.begin_object(), packet_at(moment));
          json.end_object();
        }
        json.end_array().end_record();
      });
}

void write_steps_member(JsonWriter& json, std::string_view key, const SyncSteps& steps) {
  json.key(key).begin_object().member("wait",
                                      steps.wait ? std::optional{name_of(*steps.wait)} : std::nullopt);
  for (const CacheSet* caches : {&steps.write_back, &steps.invalidate}) {
    json.key(caches == &steps.write_back ? "write_back" : "invalidate").begin_array();
    caches->for_each([&json](Cache cache) { json.value(name_of(cache)); });
    json.end_array();
  }
  json.member("pfp_sync", steps.pfp_sync).end_object();
}

}  // namespace pm4
