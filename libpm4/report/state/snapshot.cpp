#include "report/state/snapshot.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "codec/value_text.hpp"
#include "report/register_text.hpp"
#include "report/resource_text.hpp"
#include "support/text.hpp"

namespace pm4 {
namespace {

using LastWriters = std::map<PacketId, PacketLink>;

LastWriters find_writers(const Session& session, const Snapshot& snapshot) {
  LastWriters writers;
  for (const RegisterRow& row : snapshot.rows) {
    if (row.value.has_writer) writers[row.value.writer];
  }
  PacketFinder finder{session};
  for (auto& [id, place] : writers) place = PacketLink::of(finder.find(id));
  return writers;
}

const PacketLink* writer_of(const TrackedValue& value, const LastWriters& writers) {
  const auto found = value.has_writer ? writers.find(value.writer) : writers.end();
  return found != writers.end() ? &found->second : nullptr;
}

void write_heading(Output& out, const Snapshot& snapshot) {
  const PacketLink& place = snapshot.place;
  out << Style::Heading << (snapshot.work ? to_string(*snapshot.work) + "  " : "After ") << place.name
      << Style::Plain << "  packet:" << to_string(place.id);
  if (place.va) out << " at " << *place.va;
  out << ", dword " << place.offset.count << ", " << name_of(snapshot.engine) << " queue";
  out << (snapshot.is_conditional ? ", if it runs\n" : "\n");
}

/// The fields that are not zero or, for a changed register, those that changed.
void write_field_lines(Output& out, const RegisterRow& row, bool only_changes) {
  constexpr std::uint64_t kIndent = 6;
  constexpr std::uint64_t kWrapAt = 84;
  if (row.spec == nullptr || (row.value.known == 0 && !row.value.is_likely)) return;
  const bool compares = row.before && (row.before->known != 0 || row.before->is_likely);
  const auto changed = changed_fields(row.spec, row.value, compares ? *row.before : row.value);
  std::optional<std::uint64_t> line;
  for (const spec::RegisterField& field : row.spec->fields) {
    const bool has_changed = std::ranges::find(changed, &field) != changed.end();
    const bool is_zero =
        field.extract(row.value.value) == 0 && (row.value.is_likely || row.value.is_known(field.mask()));
    if (!has_changed && (is_zero || (only_changes && compares))) continue;
    if (line && out.position() - *line <= kWrapAt) {
      out << "  ";
    } else {
      if (line) out << '\n';
      line = out.position();
      out.spaces(kIndent);
    }
    out << (has_changed ? Style::Warning : Style::Dim) << field.name << '=';
    write_value(out, field, row.value);
    if (has_changed) {
      write_value(out << " (was ", field, *row.before);
      out << ')';
    }
    out << Style::Plain;
  }
  if (line) out << '\n';
}

void write_register_row(Output& out, RegisterTable table, const RegisterRow& row,
                        const LastWriters& writers) {
  constexpr std::uint64_t kValueColumn = 38;
  constexpr std::uint64_t kWriterColumn = 62;
  const std::uint64_t start = out.position();
  out.styled(Style::Warning, row.before ? "* " : "  ") << Style::Register;
  write_register_name(out, table, row.offset);
  (out << Style::Plain << ' ').pad_to(start + kValueColumn);
  write_value(out, row.spec, row.value);
  (out << ' ').pad_to(start + kWriterColumn) << Style::Dim;
  if (row.value.has_writer) out << to_string(row.value.writer);
  if (const PacketLink* writer = writer_of(row.value, writers)) out << ' ' << writer->name;
  out << Style::Plain;
  if (const std::string_view why = describe(row.value.source); !why.empty()) {
    (out << (row.value.has_writer ? "; " : "")).styled(Style::Warning, why);
  }
  if (row.before) write_value(out << "; was ", row.spec, *row.before);
  if (row.place) out << "; in " << describe(row.place);
  out << '\n';
}

void write_json(Output& out, const Snapshot& snapshot, const LastWriters& writers) {
  JsonWriter json{out};
  const auto name = [](const std::optional<WorkId>& work) {
    return work ? std::optional{to_string(*work)} : std::nullopt;
  };
  write_place_members(json.begin_record("point"), snapshot.place);
  json.member("queue", name_of(snapshot.engine)).member("work", name(snapshot.work));
  json.member("previous", name(snapshot.previous))
      .member("conditional", snapshot.is_conditional)
      .end_record();
  for (const RegisterRow& row : snapshot.rows) {
    json.begin_record("register");
    json.member("name", render([&](Output& text) {
                  write_register_name(text, snapshot.register_table, row.offset);
                }));
    json.member("register_offset", row.offset.dword).member("space", name_of(space_of(row.offset)));
    write_value_members(json, row.value, writer_of(row.value, writers));
    write_fields(json.key("fields"), row.spec, row.value);
    if (row.place) write_located_members(json, row.place);
    json.member("changed", row.before.has_value());
    if (row.before) {
      write_value_members(json.key("before").begin_object(), *row.before);
      json.end_object();
    }
    json.end_record();
  }
}

}  // namespace

void write_snapshot(Output& out, const Session& session, const Snapshot& snapshot, SnapshotStyle style) {
  const LastWriters writers = find_writers(session, snapshot);
  if (style.is_json) return write_json(out, snapshot, writers);
  write_heading(out, snapshot);
  const auto count = [&](auto test) {
    return static_cast<std::uint64_t>(std::ranges::count_if(snapshot.rows, test));
  };
  out << counted(snapshot.rows.size(), "register");
  if (snapshot.previous) {
    out << "; " << count([](const RegisterRow& row) { return row.before.has_value(); }) << " changed since "
        << to_string(*snapshot.previous) << " (*)";
  }
  const auto inferred =
      count([](const RegisterRow& row) { return row.value.evidence() == Evidence::Inferred; });
  if (inferred > 0) out << "; " << inferred << " inferred (~)";
  out << (snapshot.rows.empty() ? ".\n" : ". The last column is the packet that wrote each.\n");

  std::optional<RegisterSpace> space;
  for (const RegisterRow& row : snapshot.rows) {
    if (std::exchange(space, space_of(row.offset)) != space_of(row.offset)) {
      out << '\n' << Style::Heading << name_of(space_of(row.offset)) << " registers" << Style::Plain << '\n';
    }
    write_register_row(out, snapshot.register_table, row, writers);
    if (!style.is_brief) write_field_lines(out, row, style.only_changes);
  }
}

void write_changes(Output& out, const Snapshot& snapshot, SnapshotStyle style) {
  if (style.is_json) return write_json(out, snapshot, {});
  write_heading(out, snapshot);
  for (const RegisterRow& row : snapshot.rows) {
    write_register_row(out, snapshot.register_table, row, {});
    if (!style.is_brief) write_field_lines(out, row, true);
  }
}

}  // namespace pm4
