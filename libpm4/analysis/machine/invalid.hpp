#pragma once

#include <vector>

#include "analysis/check/check.hpp"

namespace pm4 {

/// The errors of `check` for which nobody knows what the hardware does, so that the Machine can only run the
/// packet as it reads.
std::vector<lint::PlacedFinding> find_invalid_packets(const Session& session, Range submissions = {});

}  // namespace pm4
