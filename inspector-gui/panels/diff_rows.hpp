#pragma once

#include <vector>

#include "analysis/diff/diff.hpp"
#include "inspector-gui/panels/cell_views.hpp"

namespace pm4::gui {

/// The columns are: what differs, its packet in A, what A has, its packet in B, and what B has. Only the
/// cells of A are links, unless B is the same trace.
std::vector<CellRow> diff_rows(const Diff& diff, bool is_same_trace);
/// "3 differences. State was compared at ...".
QString diff_summary(const Diff& diff);

}  // namespace pm4::gui
