#pragma once

// Questions that go through a whole listing.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/index/trace_index.hpp"

namespace pm4 {

struct FoundRows {
  std::vector<std::uint32_t> rows;  ///< In order, with the heading of each submission that has a match.
  std::uint64_t packets = 0;
};

/// The rows that match a filter of `pm4 find`. Throws FilterError.
FoundRows find_rows(const TraceIndex& index, std::string_view filter);

/// The id of the nearest barrier, or set, reset or wait of an event, beyond a call or else a packet.
std::optional<std::uint64_t> find_barrier_call(const TraceIndex& index, PacketId packet,
                                               std::optional<std::uint64_t> call, Direction direction);

struct HardwareQueue {
  std::string name;
  std::vector<std::size_t> submissions;
};

/// The queues or rings, in order of first use.
std::vector<HardwareQueue> hardware_queues(const TraceIndex& index);

}  // namespace pm4
