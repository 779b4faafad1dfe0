#include "codec/build/defaults.hpp"

#include <algorithm>

namespace pm4::detail {
namespace {

// Sorted by packet.
constexpr DefaultRule kRules[] = {
#include "builder_defaults.inc"
};
static_assert(std::ranges::is_sorted(kRules, {}, &DefaultRule::kind));

}  // namespace

std::span<const DefaultRule> default_rules(PacketKind kind) {
  return std::ranges::equal_range(kRules, kind, {}, &DefaultRule::kind);
}

}  // namespace pm4::detail
