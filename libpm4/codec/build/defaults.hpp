#pragma once

#include <optional>
#include <span>

#include <pm4/detail/rules.hpp>

namespace pm4::detail {

struct DefaultRule {
  PacketKind kind;
  FieldId field;
  std::optional<FieldId> if_given;  ///< The rule holds only if this other field is given.
  Default fallback;
};

/// A packet's rules, of which the first that holds wins. They come from spec/generator/builder_defaults.py.
std::span<const DefaultRule> default_rules(PacketKind kind);

}  // namespace pm4::detail
