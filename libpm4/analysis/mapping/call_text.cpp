#include "analysis/mapping/call_text.hpp"

namespace pm4 {
namespace {

std::optional<vulkan::CallId> id_of(const CallMapping& mapping, CallIndex index) {
  return index == kNoCall ? std::nullopt : std::optional{mapping.call(index)->id};
}

}  // namespace

void write_call(Output& out, const MappedCall& call, vulkan::Detail detail) {
  out << Style::Call << '#' << call.id << ' ';
  if (call.call.kind() == vulkan::CallKind::Unknown) {
    out << "unknown command" << Style::Plain << ", newer than the layer";
  } else {
    out << call.call.name() << Style::Plain << '(';
    vulkan::write_arguments(out, call.call, detail);
    out << ')';
  }
  if (call.evidence != Evidence::Exact) out.styled(Style::Warning, " (inferred)");
}

void write_cost(Output& out, const MappedCall& call) {
  if (call.packets == 0) {
    out << "no packets";
    return;
  }
  out << call.packets << (call.packets == 1 ? " packet, " : " packets, ") << call.dwords.count << " dwords";
  if (call.internal_draws != 0) {
    out << ", " << call.internal_draws << (call.internal_draws == 1 ? " internal draw" : " internal draws");
  }
  if (call.internal_dispatches != 0) {
    out << ", " << call.internal_dispatches
        << (call.internal_dispatches == 1 ? " internal dispatch" : " internal dispatches");
  }
}

std::string describe(const MappedCommandBuffer& buffer) {
  return render([&buffer](Output& out) {
    out << (buffer.recorded->is_secondary ? "secondary command buffer " : "command buffer ");
    if (buffer.recorded->name.empty()) {
      out << Hex{buffer.recorded->handle};
    } else {
      out << '"' << UserText{buffer.recorded->name} << '"';
    }
  });
}

void write_command_record(JsonWriter& json, const CallMapping& mapping, const MappedCall& call,
                          std::size_t submission) {
  const MappedCommandBuffer& buffer = mapping.command_buffers()[call.command_buffer];
  json.begin_record("command").member("id", call.id);
  vulkan::write_json_members(json, call.call);
  json.member("evidence", name_of(call.evidence)).member("submission", submission);
  json.member("command_buffer", Hex{buffer.recorded->handle});
  json.member("packets", call.packets).member("dwords", call.dwords);
  if (call.internal_draws != 0) json.member("internal_draws", call.internal_draws);
  if (call.internal_dispatches != 0) json.member("internal_dispatches", call.internal_dispatches);
  if (buffer.executed_by != kNoCall) json.member("executed_by", id_of(mapping, buffer.executed_by));
  if (call.label != kNoCall) json.member("label", id_of(mapping, call.label));
  if (call.render_pass != kNoCall) {
    json.member("render_pass", id_of(mapping, call.render_pass)).member("subpass", call.subpass);
  }
  json.end_record();
}

void write_owner_members(JsonWriter& json, const CallMapping& mapping, const PacketRun& run) {
  json.member("command", id_of(mapping, run.call)).member("owner", name_of(run.owner));
  json.member("evidence", run.owner == Owner::Unknown ? std::nullopt : std::optional{name_of(run.evidence)});
  if (run.is_internal) json.member("internal", true);
  if (run.cause != kNoCall) json.member("caused_by", id_of(mapping, run.cause));
}

}  // namespace pm4
