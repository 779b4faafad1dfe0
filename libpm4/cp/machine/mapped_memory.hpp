#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "codec/effects/execution.hpp"

namespace pm4::machine {

/// The page tables that a job of the Machine runs under.
class MappedMemory {
 public:
  /// From an address to the end of its mapping.
  struct Extent {
    Bytes size;
    bool is_writable = true;
    bool is_sparse = false;  ///< Reads give zeros and writes are dropped.
    /// Memory that others use too, which the Machine reads and writes in place. It keeps no pointer past the
    /// call in which it asked. If this is null, the Machine keeps the values itself.
    std::byte* bytes = nullptr;
    bool is_zeroed = false;  ///< Where nothing else gives a value, it is zero and not unknown.
  };

  virtual ~MappedMemory() = default;

  /// Empty if an access faults.
  virtual std::optional<Extent> find(Address va) const = 0;
  /// Writes a clock or counters in place. False if there are none, so that their bytes become unknown.
  virtual bool measure(Store /*what*/, Address /*va*/) const { return false; }
};

}  // namespace pm4::machine
