#pragma once

#include <cstdint>
#include <vector>

#include "trace/trace.hpp"

namespace pm4::tap {

/// A ring that the driver writes and rings the doorbell of by itself.
struct UserQueue {
  Engine engine = Engine::Gfx;
  Address ring;
  Dwords size;
  Address write_pointer;
  std::uint64_t taken = 0;       ///< The dwords up to which earlier submissions went. It never wraps.
  std::vector<SyncPoint> waits;  ///< Of the next submission.
};

}  // namespace pm4::tap
