#pragma once

// The registers that packets can address, by name.

#include <optional>
#include <string_view>
#include <vector>

#include <pm4/register_spec.hpp>

namespace pm4 {

/// The offset of the register of that exact name.
inline std::optional<RegisterOffset> find_mmio_register(Generation generation, std::string_view name) {
  const spec::Register* found = spec::find_register(generation, name);
  if (found == nullptr || found->kind != spec::RegisterKind::Mmio) return std::nullopt;
  return found->offset;
}

/// The names of those from `first` up to `end`, sorted.
inline std::vector<std::string_view> register_names(Generation generation, RegisterOffset first = {0},
                                                    RegisterOffset end = {~0U}) {
  std::vector<std::string_view> names;
  for (const spec::Register* each : spec::registers(generation)) {
    if (each->kind == spec::RegisterKind::Mmio && each->offset >= first && each->offset < end)
      names.push_back(each->name);
  }
  return names;
}

}  // namespace pm4
