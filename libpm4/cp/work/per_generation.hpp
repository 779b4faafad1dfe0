#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <optional>

#include <pm4/gpu.hpp>

namespace pm4 {

/// The one `Table{generation}`, which is made on first use.
template <class Table>
const Table& per_generation(Generation generation) {
  static std::array<std::once_flag, kGenerationCount> is_made;
  static std::array<std::optional<Table>, kGenerationCount> tables;
  const auto index = static_cast<std::size_t>(generation);
  std::call_once(is_made[index], [&] { tables[index].emplace(generation); });
  return *tables[index];
}

}  // namespace pm4
