#pragma once

// One shader as the registers of a draw or dispatch describe it. Whatever is empty is not known.

#include <cstdint>
#include <optional>

#include "cp/grid.hpp"
#include "cp/occupancy.hpp"
#include "cp/shader_resources.hpp"
#include "cp/shader_stages.hpp"
#include "trace/trace.hpp"

namespace pm4 {

struct Shader {
  Stage stage = Stage::Cs;
  Gpu gpu = Generation::Gfx10_3;
  std::optional<Address> va;
  std::optional<Address> kernel_object;  ///< Of an AQL dispatch: the descriptor that says where the code is.
  /// Inferred if a register has only a likely value, or if nothing says that the stage is on.
  Evidence evidence = Evidence::Exact;
  ShaderResources resources;
  std::optional<Occupancy> occupancy;
  bool depends_on_chip = false;  ///< There is no occupancy because the chips of the generation differ.
  /// Up to the driver's end marker, so constants may follow the instructions. Empty if the input lacks it.
  SharedDwords code;
};

}  // namespace pm4
