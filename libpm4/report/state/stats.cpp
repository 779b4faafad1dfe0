#include "report/state/stats.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "support/json.hpp"
#include "support/text.hpp"

namespace pm4 {
namespace {

/// Empty if tables leave the figure out.
std::string_view column_of(const Figure& figure) {
  const std::string_view key = figure.key;
  if (key == "padding_dwords" || key == "needless_rolls" || key == "damaged") return {};
  if (key == "context_rolls") return "rolls";
  if (key == "register_writes") return "writes";
  return key == "redundant_writes" ? "redundant" : key;
}

std::string title_of(const Stats::Label& label) {
  std::string title = label.path.empty() ? "(no label)" : "";
  for (const std::string& name : label.path) title += (&name == label.path.data() ? "" : " > ") + name;
  return title + (label.evidence == Evidence::Inferred ? " (inferred)" : "");
}

using Row = std::vector<std::string>;

std::string percent(std::uint64_t part, std::uint64_t whole) {
  return std::to_string(whole == 0 ? 0 : (200 * part + whole) / (2 * whole)) + '%';
}

Row append_figures(Row row, const Counts* counts, bool has_costly) {
  for (const Figure& figure : kFigures) {
    const std::string_view column = column_of(figure);
    if (column.empty() || (figure.is_costly && !has_costly)) continue;
    row.push_back(counts != nullptr ? std::to_string(counts->*figure.member) : std::string{column});
  }
  return row;
}

/// Prints the tables that --by asks for, or the top of each.
class Tables {
 public:
  Tables(Output& out, std::string_view chosen) : out_(out), chosen_(chosen) {}

  template <class Items, class ToRow>
  void add(std::string_view name, Row heading, const Items& items, ToRow to_row) {
    constexpr std::size_t kTop = 12;
    if (items.empty() || (!chosen_.empty() && chosen_ != name)) return;
    std::vector<Row> rows{std::move(heading)};
    const std::size_t shown = chosen_.empty() && items.size() > kTop + 1 ? kTop : items.size();
    for (std::size_t i = 0; i < shown; ++i) rows.push_back(to_row(items[i]));
    write(rows);
    if (shown == items.size()) return;
    out_ << Style::Dim << "and " << items.size() - shown << " more; --by " << name << " lists all"
         << Style::Plain << '\n';
  }

 private:
  void write(const std::vector<Row>& rows) {
    std::vector<std::size_t> widths(rows.front().size());
    for (const Row& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    if (chosen_.empty()) out_ << '\n';
    for (const Row& row : rows) {
      if (&row == &rows.front()) out_ << Style::Heading;
      (out_ << UserText{row[0]}).spaces(widths[0] - row[0].size());
      for (std::size_t i = 1; i < row.size(); ++i) out_.spaces(2 + widths[i] - row[i].size()) << row[i];
      out_ << Style::Plain << '\n';
    }
  }

  Output& out_;
  std::string_view chosen_;
};

void write_totals(Output& out, const Stats& stats) {
  const Counts& total = stats.total;
  out << counted(total.packets, "packet") << " in " << counted(stats.submissions.size(), "submission");
  if (!stats.frames.empty()) out << " and " << counted(stats.frames.size(), "frame");
  out << "; " << counted(total.dwords, "dword") << ", " << percent(total.padding_dwords, total.dwords)
      << " of them padding\n";
  out << counted(total.draws, "draw") << ", " << counted(total.dispatches, "dispatch", "dispatches") << ", "
      << counted(total.flushes, "cache flush", "cache flushes") << ", " << counted(total.waits, "wait")
      << '\n';
  out << counted(total.register_writes, "register write") << ", " << total.redundant_writes << " ("
      << percent(total.redundant_writes, total.register_writes) << ") redundant\n";
  out << counted(total.context_rolls, "context roll") << " (inferred), " << total.needless_rolls
      << " of them for redundant writes only\n";
  out << Style::Warning;
  if (total.damaged > 0) out << counted(total.damaged, "damaged packet") << "; pm4 check says more\n";
  if (stats.missing_ibs > 0)
    out << "Not counted: " << counted(stats.missing_ibs, "IB") << " that the input lacks\n";
  if (stats.foreign_ibs > 0)
    out << "Not counted: " << counted(stats.foreign_ibs, "IB") << " of other engines\n";
  out << Style::Plain;
}

}  // namespace

void write_stats(Output& out, const Stats& stats, std::string_view by) {
  using std::to_string;
  if (by.empty()) write_totals(out, stats);
  Tables tables{out, by};
  const auto with_figures = [&](Row row, const Counts* counts) {
    return append_figures(std::move(row), counts, stats.has_costly_figures);
  };
  const auto numbered = [&](const Stats::Numbered& row) {
    return with_figures({to_string(row.number)}, &row.counts);
  };
  tables.add("frame", with_figures({"frame"}, nullptr), stats.frames, numbered);
  if (stats.submissions.size() > 1 || !by.empty()) {
    tables.add("submission", with_figures({"submission"}, nullptr), stats.submissions, numbered);
  }
  tables.add("packet", {"packet", "packets", "dwords", "share"}, stats.packets, [&](const Stats::Named& row) {
    return Row{row.name, to_string(row.counts.packets), to_string(row.counts.dwords),
               percent(row.counts.dwords, stats.total.dwords)};
  });
  tables.add("call", with_figures({"call", "calls"}, nullptr), stats.calls, [&](const Stats::Named& row) {
    const std::string name = row.name + (row.evidence == Evidence::Inferred ? " (inferred)" : "");
    return with_figures({name, row.calls == 0 ? "" : to_string(row.calls)}, &row.counts);
  });
  tables.add("label", with_figures({"label"}, nullptr), stats.labels,
             [&](const Stats::Label& row) { return with_figures({title_of(row)}, &row.counts); });
  tables.add("register", {"register", "writes", "redundant"}, stats.registers,
             [](const Stats::Register& row) {
               return Row{row.name, to_string(row.writes), to_string(row.redundant_writes)};
             });
}

void write_stats_json(Output& out, const Stats& stats, std::string_view by) {
  JsonWriter json{out};
  const auto begin = [&](std::string_view table) -> JsonWriter& {
    return json.begin_record("stats").member("by", table);
  };
  const auto end = [&](const Counts& counts) {
    for (const Figure& figure : kFigures) {
      if (!figure.is_costly || stats.has_costly_figures) json.member(figure.key, counts.*figure.member);
    }
    json.end_record();
  };
  const auto table = [&](std::string_view name, const auto& rows, auto write_row) {
    if (!by.empty() && by != name) return;
    for (const auto& row : rows) write_row(begin(name), row);
  };
  if (by.empty()) {
    begin("total").member("submissions", stats.submissions.size()).member("frames", stats.frames.size());
    json.member("ibs", stats.ibs)
        .member("missing_ibs", stats.missing_ibs)
        .member("foreign_ibs", stats.foreign_ibs);
    end(stats.total);
  }
  const auto numbered = [&](JsonWriter& record, const Stats::Numbered& row) {
    record.member("id", row.number);
    end(row.counts);
  };
  table("frame", stats.frames, numbered);
  table("submission", stats.submissions, numbered);
  table("packet", stats.packets, [&](JsonWriter& record, const Stats::Named& row) {
    record.member("name", row.name);
    end(row.counts);
  });
  table("call", stats.calls, [&](JsonWriter& record, const Stats::Named& row) {
    record.member("name", row.name).member("calls", row.calls).member("evidence", name_of(row.evidence));
    end(row.counts);
  });
  table("label", stats.labels, [&](JsonWriter& record, const Stats::Label& row) {
    record.member("name", row.path.empty() ? std::nullopt : std::optional<std::string_view>{row.path.back()});
    record.key("path").array(row.path).member("evidence", name_of(row.evidence));
    end(row.counts);
  });
  table("register", stats.registers, [](JsonWriter& record, const Stats::Register& row) {
    record.member("name", row.name).member("register_writes", row.writes);
    record.member("redundant_writes", row.redundant_writes).end_record();
  });
}

}  // namespace pm4
