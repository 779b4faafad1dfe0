#pragma once

// Findings that are known, by what stays the same from run to run. docs/check.md gives the file's form.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/check/check.hpp"
#include "support/file.hpp"

namespace pm4::lint {

struct BaselineEntry {
  static constexpr std::array<std::string_view, 8> kKeys = {
      "severity", "packet", "about", "call", "label", "earlier", "earlier_label", "resource"};
  /// The rule, and then the value of each key. One that is empty fits any.
  using Identity = std::array<std::string, kKeys.size() + 1>;

  Identity identity;
  std::optional<std::uint64_t> per_frame;  ///< How often it may occur. Empty for any number.
  std::size_t line = 0;
  std::string comment;  ///< The user's, from its `#` on.
};

using Baseline = std::vector<BaselineEntry>;

/// Throws Error with the line.
Baseline read_baseline(const FileBytes& file);

// These take a report that lists repeats.

/// Accepts just its findings, in a fixed order. An entry keeps the comment that it has in `old`.
Baseline baseline_of(const Session& session, const Report& report, const Baseline& old);
/// Takes out what the baseline accepts, and fills in Report::baseline. Unless `lists_repeats`, it then folds
/// the repeats of the rest.
void apply_baseline(const Session& session, const Baseline& baseline, bool lists_repeats, Report& report);

}  // namespace pm4::lint
