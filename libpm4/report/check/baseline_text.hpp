#pragma once

#include "analysis/ci/baseline.hpp"
#include "support/output.hpp"

namespace pm4 {

/// As lint::read_baseline() takes it.
void write_baseline(Output& out, const lint::Baseline& baseline);

}  // namespace pm4
