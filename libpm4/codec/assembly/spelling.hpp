#pragma once

// A decoded packet as the fields that would encode it.

#include <optional>
#include <vector>

#include <pm4/packet.hpp>

#include "codec/build/encoder.hpp"

namespace pm4::assembly {

struct Spelling {
  detail::Draft draft;
  detail::Extras extras;
  /// Why the builders would refuse the packet. It then needs `.unchecked`.
  std::optional<detail::Refusal> refusal;
};

/// A spelling that was seen to encode to the packet's very dwords. Empty for damage, or if any is unknown.
std::optional<Spelling> spell(const Packet& packet);

}  // namespace pm4::assembly
