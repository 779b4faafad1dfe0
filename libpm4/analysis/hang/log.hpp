#pragma once

// Which messages of a kernel log belong together.

#include "trace/hang_evidence.hpp"

namespace pm4::hang {

/// The kernel waits at most 60 s for a job, so events further apart than this are not of one hang.
inline constexpr double kIncidentSeconds = 120;

inline bool are_far_apart(const LogEvent& earlier, const LogEvent& later) {
  return earlier.seconds && later.seconds && *later.seconds - *earlier.seconds > kIncidentSeconds;
}

inline bool is_same_device(const LogEvent& a, const LogEvent& b) {
  return a.device.empty() || b.device.empty() || a.device == b.device;
}

}  // namespace pm4::hang
