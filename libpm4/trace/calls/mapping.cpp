#include "trace/calls/mapping.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "trace/calls/recording.hpp"

namespace pm4 {

std::string_view name_of(Owner owner) {
  constexpr std::array kNames{"unknown", "call",     "preamble",    "postamble",
                              "padding", "chaining", "housekeeping"};
  return kNames[static_cast<std::size_t>(owner)];
}

CallMapping::CallMapping(const Session& session, std::size_t submission)
    : CallMapping(session, submission,
                  session.trace().calls ? session.trace().contents(submission) : nullptr) {}

CallMapping::CallMapping(const Session& session, std::size_t submission,
                         std::shared_ptr<const Contents> contents, Causes causes) {
  if (!session.trace().calls || !contents || !contents->calls) return;
  lists_ = session.trace().calls->map_calls(session, submission, contents, causes);
  contents_ = std::move(contents);
}

const PacketRun& CallMapping::run_at(std::uint64_t packet) const {
  static constexpr PacketRun kUnknown;
  const auto run = std::ranges::upper_bound(lists_.runs, packet, {}, &PacketRun::end);
  return run == lists_.runs.end() ? kUnknown : *run;
}

std::optional<std::string_view> CallMapping::label_of(const MappedCall& call) const {
  if (call.label != kNoCall) return calls()[call.label].call.label();
  if (call.earlier_labels == 0) return std::nullopt;
  return contents_->calls->earlier_labels[call.earlier_labels - 1];
}

const MappedCall* CallMapping::find(api::CallId id) const {
  if (calls().empty()) return nullptr;
  if (!command_buffers()[0].recorded->is_host_queue)
    return id - calls()[0].id < calls().size() ? &calls()[id - calls()[0].id] : nullptr;
  const auto found = std::ranges::find(calls(), id, &MappedCall::id);
  return found == calls().end() ? nullptr : &*found;
}

const MappedCall* CallMapping::find_or_child(api::CallId id) const {
  if (const MappedCall* own = find(id)) return own;
  const auto rank = [](const MappedCall& call) {
    const api::CallKind kind = call.call.kind();
    return kind == api::CallKind::Dispatch ? 2 : kind == api::CallKind::Transfer ? 1 : 0;
  };
  const MappedCall* chief = nullptr;
  for (const MappedCall& call : calls()) {
    if (call.host != nullptr && call.host->id == id && (chief == nullptr || rank(call) >= rank(*chief)))
      chief = &call;
  }
  return chief;
}

}  // namespace pm4
