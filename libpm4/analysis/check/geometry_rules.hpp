#pragma once

#include <array>

#include "analysis/check/work.hpp"

namespace pm4::lint {

/// The rules for how a draw's vertices are fetched, and pass through the stages before the pixel shader.
class GeometryRules {
 public:
  explicit GeometryRules(RegisterTable table) : find_{table} {}

  void check_stages(Work& work) const;
  /// For each draw that has indices.
  void check_indices(Work& work) const;

 private:
  void check_tessellation(Work& work) const;
  void check_positions(Work& work) const;

  FieldsByName find_;
  StageField primitive_ = find_("VGT_PRIMITIVE_TYPE", "PRIM_TYPE");
  StageField index_type_ = find_("VGT_INDEX_TYPE", "INDEX_TYPE");
  StageField has_hs_ = find_("VGT_SHADER_STAGES_EN", "HS_EN");
  StageField has_ls_ = find_("VGT_SHADER_STAGES_EN", "LS_EN");
  StageField has_ngg_ = find_("VGT_SHADER_STAGES_EN", "PRIMGEN_EN");
  StageField patches_ = find_("VGT_LS_HS_CONFIG", "NUM_PATCHES");
  StageField factors_low_ = find_("VGT_TF_MEMORY_BASE");
  StageField factors_high_ = find_("VGT_TF_MEMORY_BASE_HI", "BASE_HI");
  StageField position_ring_ = find_("GE_POS_RING_BASE");
  StageField primitive_ring_ = find_("GE_PRIM_RING_BASE");
  StageField positions_ = find_("SPI_SHADER_POS_FORMAT");
  std::array<StageField, 3> vectors_{find_("PA_CL_VS_OUT_CNTL", "VS_OUT_MISC_VEC_ENA"),
                                     find_("PA_CL_VS_OUT_CNTL", "VS_OUT_CCDIST0_VEC_ENA"),
                                     find_("PA_CL_VS_OUT_CNTL", "VS_OUT_CCDIST1_VEC_ENA")};
  /// Which stage comes first depends on the generation and the pipeline.
  std::array<StageField, 3> programs_{find_("SPI_SHADER_PGM_LO_VS"), find_("SPI_SHADER_PGM_LO_ES"),
                                      find_("SPI_SHADER_PGM_LO_LS")};
};

}  // namespace pm4::lint
