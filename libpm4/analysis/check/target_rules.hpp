#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/check/memory_rules.hpp"
#include "analysis/check/output_fields.hpp"
#include "analysis/check/raster_fields.hpp"
#include "cp/work/access.hpp"
#include "spec/registers/address_roles.hpp"

namespace pm4::lint {

/// The rules for the colour, depth and stencil targets of a draw.
class TargetRules {
 public:
  TargetRules(const TargetFields& fields, Generation generation);

  void check(Work& work, const OutputFields& out, const RasterFields& raster, MemoryRules& memory);

 private:
  struct Surface {
    std::string noun;
    StageField format;
    StageField first_layer;
    StageField last_layer;
    std::array<StageField, 2> size;
    StageField level;
    std::vector<const spec::AddressRole*> addresses;  ///< Its own and those of its metadata.
  };
  static constexpr std::size_t kDepth = kColorTargets;
  static constexpr std::size_t kStencil = kDepth + 1;

  static void check_surface(Work& work, const Surface& surface);
  static void check_extent(const Work& work, const Surface& surface, const WorkAccess& access,
                           const RasterFields& raster, MemoryRules& memory);

  std::array<Surface, kStencil + 1> surfaces_;
  WorkAccesses accesses_;
};

}  // namespace pm4::lint
