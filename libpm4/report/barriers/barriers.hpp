#pragma once

// The two forms of `pm4 barriers`. docs/barriers.md describes them.

#include <cstdint>

#include "support/output.hpp"
#include "support/range.hpp"
#include "trace/session.hpp"

namespace pm4 {

enum class BarrierDetail : std::uint8_t {
  Summary,
  Brief,    ///< The summary, and then each barrier.
  Packets,  ///< Those with their packets.
  Pairs,    ///< In their place, the accesses that conflict and the packets that order them.
};

void write_barriers(Output& out, const Session& session, Range submissions, BarrierDetail detail);
void write_barriers_json(Output& out, const Session& session, Range submissions,
                         BarrierDetail detail = BarrierDetail::Packets);

}  // namespace pm4
