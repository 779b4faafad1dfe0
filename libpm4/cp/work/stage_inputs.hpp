#pragma once

// What the hardware gives the waves of a stage as they start.

#include <cstdint>
#include <optional>

#include "cp/grid.hpp"
#include "cp/work/register_reads.hpp"

namespace pm4 {

struct InitialSgpr {
  enum class Kind : std::uint8_t {
    Other,
    Missing,  ///< User data that is not known.
    Value,
    GroupId,    ///< Along the axis `value`.
    GroupIdYz,  ///< 16 bits each.
    GroupSize,  ///< The waves of the workgroup from bit 0, and this one's number from bits 6 and 20.
    WaveId,     ///< From bit 25.
  };

  Kind kind = Kind::Other;
  std::uint32_t value = 0;
};

class StageInputs {
 public:
  /// `work` is a draw or dispatch of PM4. `read` outlives this.
  StageInputs(Gpu gpu, const Packet& work, Stage stage, RegisterReads& read);

  InitialSgpr sgpr(std::uint32_t number) const;

  Gpu gpu;
  Stage stage;
  std::optional<Address> code;
  ShaderResources resources;
  Grid grid;  ///< For a dispatch.
  /// The first VGPR has all three ids within the workgroup, 10 bits each. Otherwise each has its own.
  bool packs_ids = false;

 private:
  RegisterReads& read_;
};

}  // namespace pm4
