#pragma once

#include <cstdint>

#include "analysis/kernel_run/kernel_run.hpp"
#include "analysis/kernel_run/lane_values.hpp"

namespace pm4 {

/// One instruction as one wave runs it.
struct WaveAccess {
  const LaneValues& addresses;  ///< Known in the lanes that run. Only their low 32 bits count.
  std::uint64_t lanes;          ///< Not none.
  std::uint32_t bytes;
  std::uint32_t first_id;  ///< Of its first lane, in the workgroup.
  std::uint32_t row;       ///< The lanes in a row of the workgroup.
};

/// Its strides and its cache lines.
LanePattern pattern_in_memory(const WaveAccess& access, const Throughput& chip);
/// Its strides and its bank conflicts.
LanePattern pattern_in_lds(const WaveAccess& access, const Throughput& chip, bool is_atomic);

}  // namespace pm4
