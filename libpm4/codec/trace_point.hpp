#pragma once

#include <cstdint>
#include <optional>

#include <pm4/packet.hpp>

namespace pm4 {

/// Trace points count in 16 bits.
inline constexpr std::uint32_t kTracePointMask = 0xffff;

/// The number of one of Mesa's trace points, a NOP that holds 0xcafe0000 plus that number.
inline std::optional<std::uint32_t> trace_point_of(const Packet& packet) {
  constexpr std::uint32_t kMark = 0xcafe;
  if (packet.size() != 2 || packet.kind() != PacketKind::Nop || !packet.view().is_known(1))
    return std::nullopt;
  const std::uint32_t body = packet.dwords()[1];
  return body >> 16 == kMark ? std::optional{body & kTracePointMask} : std::nullopt;
}

}  // namespace pm4
