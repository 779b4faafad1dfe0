#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace pm4::spec {

/// The names of a field's values on one generation.
struct Enum {
  /// Indexed by value; empty where the value is undefined.
  std::span<const std::string_view> names;

  constexpr std::string_view name_of(std::uint64_t value) const {
    return value < names.size() ? names[value] : std::string_view{};
  }
};

}  // namespace pm4::spec
