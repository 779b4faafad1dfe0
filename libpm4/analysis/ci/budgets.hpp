#pragma once

// Limits on what one frame may do. docs/check.md gives the rules.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/check/check.hpp"
#include "analysis/stats/stats.hpp"

namespace pm4::lint {

struct Budget {
  const Figure* figure = nullptr;
  std::uint64_t limit = 0;
};

/// Reads "drains=12". Throws Error with the nearest names.
Budget parse_budget(std::string_view text);

/// Adds Report::budgets, and a finding for the worst frame of each budget that is passed or, with
/// `lists_repeats`, for every such frame. Throws Error as a walk does.
void check_budgets(const Session& session, const Settings& settings, std::span<const Budget> budgets,
                   Report& report);

}  // namespace pm4::lint
