#pragma once

#include <cstdint>

namespace pm4::isa {

/// The bits that choose how an access uses the caches.
struct CachePolicy {
  bool glc = false;  ///< Never set for an atomic, where the bit asks for the old value. SC0 on CDNA 3.
  bool slc = false;  ///< On GFX12, the hint that it is non-temporal.
  bool dlc = false;
  std::uint8_t scope = 0;  ///< GFX12: the CU, shader engine, device or system.

  friend bool operator==(CachePolicy, CachePolicy) = default;
};

}  // namespace pm4::isa
