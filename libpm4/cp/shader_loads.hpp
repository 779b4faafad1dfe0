#pragma once

// What a shader reads through its user data, whatever that holds. Descriptors and constants come by scalar
// loads. The result is inferred.

#include <cstdint>
#include <map>
#include <span>

#include "cp/pointers.hpp"

namespace pm4 {

/// The loads through one pointer.
struct TableLoads {
  PointerUse use = PointerUse::Short;
  std::map<Bytes, Bytes> sizes;  ///< By offset from the pointer. They may overlap.
  bool is_indexed = false;       ///< An offset is computed as the shader runs, so `sizes` is not all.

  bool touches(Bytes offset, Bytes size) const;
};

struct ShaderLoads {
  std::map<std::uint32_t, TableLoads> tables;  ///< By the SGPR that holds the pointer as the shader starts.
  bool has_others = false;                     ///< Through a pointer that is itself loaded or computed.

  /// Takes any dwords. The parts of one shader start with the same SGPRs, so each may be added.
  void add(std::span<const std::uint32_t> code, Generation generation);
  /// Null if nothing is loaded through it.
  const TableLoads* through(std::uint32_t sgpr) const;
};

}  // namespace pm4
