#pragma once

// What a draw, dispatch or DMA packet of the driver's own reads and writes, in short.

#include <cstdint>
#include <optional>
#include <vector>

#include "cp/processor.hpp"
#include "cp/work/access.hpp"

namespace pm4::vulkan {

/// Without code, descriptors, constants and what only its own waves see.
struct WorkTrail {
  std::vector<WorkAccess> reads;
  std::vector<WorkAccess> writes;  ///< Pixels come before metadata.

  static WorkTrail of(const WorkAccesses& work);
  /// Empty unless the packet copies or fills.
  static WorkTrail of_dma(const Effects& effects);
};

}  // namespace pm4::vulkan
