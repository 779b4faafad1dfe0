#pragma once

#include <cstdint>
#include <optional>

#include <pm4/packet_enums.hpp>

namespace pm4 {

/// What an atomic of L2 leaves in memory that held `old`. Empty if that is not known.
std::optional<std::uint64_t> atomic_result(AtomicOp operation, std::optional<std::uint64_t> old,
                                           std::uint64_t operand, std::uint64_t compare);

/// Bit 6 of an operation drops its returned value.
constexpr bool returns_old(AtomicOp operation) { return (static_cast<unsigned>(operation) & 0x40) == 0; }

}  // namespace pm4
