#pragma once

// The parts of a trace in words, for every view of it.

#include <cstddef>
#include <optional>
#include <string>

#include "trace/walker.hpp"

namespace pm4 {

/// "navi21 (gfx10.3), virtual, in vkcube".
std::string describe(const Device& device, std::optional<std::size_t> process = std::nullopt);
/// The same, with "(process 1)" if the trace has several. Unlike a pid, that is the same from run to run.
std::string describe_device_of(const Trace& trace, std::size_t submission);
/// "gfx queue 0, context 1, seq 4".
std::string describe(const Submission& submission);
/// "syncobj 3 at point 7".
std::string describe(const SyncPoint& point);
/// "seq 4 of gfx queue 0, context 1".
std::string describe(const Dependency& dependency);
/// "IB 0x800100016000, 256 dwords, chained".
std::string describe(const Ib& ib);
/// Why an IB is not shown whole, or nothing if it is.
std::string describe_status(const Ib& ib);

}  // namespace pm4
