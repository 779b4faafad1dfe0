#pragma once

// How a packet differs from what was expected. Each function returns nothing if it does not.

#include <cstdint>
#include <string>

#include <pm4/detail/draft.hpp>
#include <pm4/packet.hpp>

namespace pm4::testing {

/// "DISPATCH_DIRECT with dim_x=64".
std::string describe(const detail::Draft& expected);
/// "the DISPATCH_DIRECT at dword 12".
std::string locate(const Packet& packet);

std::string difference(const Packet& actual, const detail::Draft& expected);
std::string difference(const Packet& actual, const Packet& expected);
/// Compares the bits of `mask`.
std::string register_difference(Generation generation, RegisterSetting actual, std::uint32_t expected,
                                std::uint32_t mask);

/// Why the builders would never write the packet.
std::string defect(const Packet& packet);

}  // namespace pm4::testing
