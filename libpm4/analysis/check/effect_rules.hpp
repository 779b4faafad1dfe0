#pragma once

#include <array>
#include <string>

#include "analysis/check/output_fields.hpp"
#include "analysis/check/raster_fields.hpp"

namespace pm4::lint {

/// Finds why a draw or dispatch does nothing. Each result is empty unless there is a certain reason.
class EffectRules {
 public:
  explicit EffectRules(RegisterTable table) : find_{table} {}

  /// By the packet's own counts.
  std::string why_empty(Work& work) const;
  /// By the state of a draw, all of which it needs to be set.
  std::string why_no_pixels(Work& work, const OutputFields& out, const RasterFields& raster) const;

 private:
  std::string why_no_area(const Work& work, const RasterFields& raster) const;
  std::string why_no_target(const Work& work, const OutputFields& out) const;

  FieldsByName find_;
  StageField instances_ = find_("VGT_NUM_INSTANCES");
  StageField primitive_ = find_("VGT_PRIMITIVE_TYPE", "PRIM_TYPE");
  StageField highest_index_ =
      find_(find_.table.generation >= Generation::Gfx10 ? "GE_MAX_VTX_INDX" : "VGT_MAX_VTX_INDX");
  StageField clip_rule_ = find_("PA_SC_CLIPRECT_RULE", "CLIP_RULE");
  std::array<StageField, 2> sample_masks_{find_("PA_SC_AA_MASK_X0Y0_X1Y0"), find_("PA_SC_AA_MASK_X0Y1_X1Y1")};
  StageField culls_front_ = find_("PA_SU_SC_MODE_CNTL", "CULL_FRONT");
  StageField culls_back_ = find_("PA_SU_SC_MODE_CNTL", "CULL_BACK");
  StageField has_gs_ = find_("VGT_SHADER_STAGES_EN", "GS_EN");
  StageField counts_pixels_ = find_("DB_COUNT_CONTROL", "ZPASS_ENABLE");
  StageField always_runs_ = find_("DB_SHADER_CONTROL", "EXEC_ON_NOOP");
};

}  // namespace pm4::lint
