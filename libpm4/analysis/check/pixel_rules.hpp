#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "analysis/check/output_fields.hpp"

namespace pm4::lint {

/// The rules for what goes into a pixel shader and comes out of it.
class PixelRules {
 public:
  explicit PixelRules(RegisterTable table) : find_{table} {}

  void check(Work& work, const OutputFields& out) const;

 private:
  void check_inputs(const Work& work, bool is_certain) const;
  void check_interpolants(Work& work) const;
  void check_exports(const Work& work, const OutputFields& out) const;

  FieldsByName find_;
  StageField enabled_ = find_("SPI_PS_INPUT_ENA");
  StageField placed_ = find_("SPI_PS_INPUT_ADDR");
  std::vector<StageField> parameters_ = find_.each(32, "SPI_PS_INPUT_CNTL_{}", "OFFSET");
  std::vector<StageField> sprites_ = find_.each(32, "SPI_PS_INPUT_CNTL_{}", "PT_SPRITE_TEX");
  std::string_view outputs_ =
      find_.table.generation >= Generation::Gfx12 ? "SPI_SHADER_GS_OUT_CONFIG_PS" : "SPI_VS_OUT_CONFIG";
  StageField vertex_outputs_ = find_(outputs_, "VS_EXPORT_COUNT");
  StageField primitive_outputs_ = find_(outputs_, "PRIM_EXPORT_COUNT");
  StageField attribute_ring_ = find_("SPI_ATTRIBUTE_RING_BASE");
  std::array<StageField, 3> depth_exports_{find_("DB_SHADER_CONTROL", "Z_EXPORT_ENABLE"),
                                           find_("DB_SHADER_CONTROL", "STENCIL_TEST_VAL_EXPORT_ENABLE"),
                                           find_("DB_SHADER_CONTROL", "MASK_EXPORT_ENABLE")};
  StageField depth_format_ = find_("SPI_SHADER_Z_FORMAT", "Z_EXPORT_FORMAT");
  std::vector<StageField> number_types_ = find_.each(kColorTargets, "CB_COLOR{}_INFO", "NUMBER_TYPE");
};

}  // namespace pm4::lint
