#pragma once

// The workgroups of a dispatch.

#include <array>
#include <cstdint>
#include <optional>

#include "cp/shader_resources.hpp"

namespace pm4 {

struct Grid {
  std::optional<Extent> workgroups;  ///< Of an indirect dispatch, as of the submit if that is known.
  std::optional<std::uint64_t> waves;
  bool is_indirect = false;
  Evidence evidence = Evidence::Exact;  ///< Inferred if indirect, or if COMPUTE_START_X is taken to be 0.
  Extent first_group{};
  std::optional<Extent> last_group_size;  ///< Along each axis, the last workgroup may be smaller.
};

/// Empty unless the packet has all three.
std::optional<Extent> extent_in(const Packet& packet, std::array<FieldId, 3> ids);

/// `resources` are those of the dispatch's shader. `indirect` is the size that memory has for it.
Grid read_grid(const Packet& dispatch, const RegisterState& state, const ShaderResources& resources,
               std::optional<Extent> indirect = std::nullopt);

}  // namespace pm4
