#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "cp/machine/range_map.hpp"

namespace pm4::machine {

/// Bytes that are counted from a location, so that any part of them can be kept without a copy.
struct Pattern {
  Location origin = 0;
  std::uint64_t value = 0;
  std::uint8_t width = 0;  ///< Of `value`, which repeats. Zero without it.
  const std::byte* bytes = nullptr;
  std::shared_ptr<const void> owner;  ///< Of `bytes`. Null if they are only borrowed.

  static Pattern borrowing(Location origin, std::span<const std::uint32_t> dwords) {
    return {.origin = origin, .bytes = reinterpret_cast<const std::byte*>(dwords.data())};
  }

  bool is_known() const { return width != 0 || bytes != nullptr; }
  /// It is known. `out` may overlap its bytes.
  void copy_out(Span span, std::byte* out) const;
  /// Makes it independent of borrowed bytes, within the span.
  void own(Span span);
};

struct Piece {
  Span span;
  Pattern pattern;
};

}  // namespace pm4::machine
