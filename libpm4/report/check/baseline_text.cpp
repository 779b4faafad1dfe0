#include "report/check/baseline_text.hpp"

#include <algorithm>

namespace pm4 {
namespace {

void write_baseline_value(Output& out, std::string_view value) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; };
  if (value.find_first_of(" \"\\#") == std::string_view::npos && std::ranges::none_of(value, is_control)) {
    out << value;
    return;
  }
  out << '"';
  for (const char c : value) {
    if (is_control(c)) {
      (out << "\\x").hex_digits(static_cast<unsigned char>(c), 2);
    } else {
      out << (c == '"' || c == '\\' ? "\\" : "") << c;
    }
  }
  out << '"';
}

}  // namespace

void write_baseline(Output& out, const lint::Baseline& baseline) {
  out << "# Findings that `pm4 check --baseline` accepts. A key that is left out fits any value.\n";
  for (const lint::BaselineEntry& entry : baseline) {
    out << entry.identity[0];
    for (std::size_t i = 1; i < entry.identity.size(); ++i) {
      if (!entry.identity[i].empty())
        write_baseline_value(out << ' ' << lint::BaselineEntry::kKeys[i - 1] << '=', entry.identity[i]);
    }
    if (entry.per_frame) out << " per_frame=" << *entry.per_frame;
    out << (entry.comment.empty() ? "" : "  ") << entry.comment << '\n';
  }
}

}  // namespace pm4
