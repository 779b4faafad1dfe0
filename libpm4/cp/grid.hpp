#pragma once

// The workgroups of a dispatch.

#include <array>
#include <cstdint>
#include <optional>

#include "cp/shader_resources.hpp"

namespace pm4 {

struct Grid {
  std::optional<Extent> workgroups;  ///< Empty for an indirect dispatch.
  std::optional<std::uint64_t> waves;
  bool is_indirect = false;
  Evidence evidence = Evidence::Exact;  ///< Inferred if it takes an unknown COMPUTE_START_X to be 0.
  Extent first_group{};
  std::optional<Extent> last_group_size;  ///< Along each axis, the last workgroup may be smaller.
};

/// Empty unless the packet has all three.
std::optional<Extent> extent_in(const Packet& packet, std::array<FieldId, 3> ids);

/// `resources` are those of the dispatch's shader.
Grid read_grid(const Packet& dispatch, const RegisterState& state, const ShaderResources& resources);

}  // namespace pm4
