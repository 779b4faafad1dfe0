#pragma once

// The fields that describe the targets. One that a generation lacks reads as 0.

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cp/shader_stages.hpp"
#include "spec/registers/address_roles.hpp"

namespace pm4 {

/// Finds fields in the registers whose names start alike.
class FieldFinder {
 public:
  FieldFinder(Generation generation, std::string start) : generation_(generation), start_(std::move(start)) {}

 protected:
  /// In the first of the two registers that has it.
  StageField field(std::string_view name, const std::string& in, const std::string& or_in = {}) const {
    const StageField found = find_stage_field(generation_, start_ + in, name);
    return found || or_in.empty() ? found : find_stage_field(generation_, start_ + or_in, name);
  }
  /// Null if the generation lacks it.
  const spec::AddressRole* address(const std::string& name) const {
    const auto roles = spec::address_roles(generation_);
    const auto found = std::ranges::find(roles, start_ + name, &spec::AddressRole::name);
    return found == roles.end() ? nullptr : &*found;
  }

 private:
  Generation generation_;
  std::string start_;
};

struct ColorFields : FieldFinder {
  ColorFields(Generation generation, const std::string& slot)
      : FieldFinder(generation, "CB_COLOR" + slot + "_"),
        blends(find_stage_field(generation, "CB_BLEND" + slot + "_CONTROL", "ENABLE")) {}

  StageField blends;
  const spec::AddressRole* base = address("BASE");
  const spec::AddressRole* dcc = address("DCC_BASE");
  const spec::AddressRole* cmask = address("CMASK");
  const spec::AddressRole* fmask = address("FMASK");
  StageField format = field("FORMAT", "INFO");
  StageField fragments = field("NUM_FRAGMENTS", "ATTRIB");
  StageField type = field("RESOURCE_TYPE", "ATTRIB3", "ATTRIB");
  StageField last_x = field("MIP0_WIDTH", "ATTRIB2");
  StageField last_y = field("MIP0_HEIGHT", "ATTRIB2");
  StageField last_z = field("MIP0_DEPTH", "ATTRIB3", "ATTRIB");
  StageField last_tile_of_row = field("TILE_MAX", "PITCH");
  StageField last_tile = field("TILE_MAX", "SLICE");
  StageField first_layer = field("SLICE_START", "VIEW");
  StageField last_layer = field("SLICE_MAX", "VIEW");
  StageField level = field("MIP_LEVEL", "VIEW", "VIEW2");
};

struct DepthFields : FieldFinder {
  explicit DepthFields(Generation generation) : FieldFinder(generation, "DB_") {}

  const spec::AddressRole* depth_read = address("Z_READ_BASE");
  const spec::AddressRole* depth_write = address("Z_WRITE_BASE");
  const spec::AddressRole* stencil_read = address("STENCIL_READ_BASE");
  const spec::AddressRole* stencil_write = address("STENCIL_WRITE_BASE");
  const spec::AddressRole* htile = address("HTILE_DATA_BASE");
  StageField depth_format = field("FORMAT", "Z_INFO");
  StageField samples = field("NUM_SAMPLES", "Z_INFO");
  StageField has_htile = field("TILE_SURFACE_ENABLE", "Z_INFO");
  StageField stencil_format = field("FORMAT", "STENCIL_INFO");
  StageField last_x = field("X_MAX", "DEPTH_SIZE_XY", "DEPTH_SIZE");
  StageField last_y = field("Y_MAX", "DEPTH_SIZE_XY", "DEPTH_SIZE");
  StageField last_tile_x = field("PITCH_TILE_MAX", "DEPTH_SIZE");
  StageField last_tile_y = field("HEIGHT_TILE_MAX", "DEPTH_SIZE");
  StageField first_layer = field("SLICE_START", "DEPTH_VIEW");
  StageField first_layer_high = field("SLICE_START_HI", "DEPTH_VIEW");
  StageField last_layer = field("SLICE_MAX", "DEPTH_VIEW");
  StageField last_layer_high = field("SLICE_MAX_HI", "DEPTH_VIEW");
  StageField level = field("MIPID", "DEPTH_VIEW", "DEPTH_VIEW1");
  StageField depth_read_only = field("Z_READ_ONLY", "DEPTH_VIEW", "DEPTH_VIEW1");
  StageField stencil_read_only = field("STENCIL_READ_ONLY", "DEPTH_VIEW", "DEPTH_VIEW1");
  StageField tests_depth = field("Z_ENABLE", "DEPTH_CONTROL");
  StageField writes_depth = field("Z_WRITE_ENABLE", "DEPTH_CONTROL");
  StageField tests_bounds = field("DEPTH_BOUNDS_ENABLE", "DEPTH_CONTROL");
  StageField depth_function = field("ZFUNC", "DEPTH_CONTROL");
  StageField tests_stencil = field("STENCIL_ENABLE", "DEPTH_CONTROL");
  StageField has_back_face = field("BACKFACE_ENABLE", "DEPTH_CONTROL");
  StageField front_mask = either_mask("STENCILREFMASK", "");
  StageField back_mask = either_mask("STENCILREFMASK_BF", "_BF");
  StageField front_operations = operations("");
  StageField back_operations = operations("_BF");
  StageField copies_depth = field("DEPTH_COPY", "RENDER_CONTROL");
  StageField copies_stencil = field("STENCIL_COPY", "RENDER_CONTROL");
  StageField expands_depth = field("DEPTH_COMPRESS_DISABLE", "RENDER_CONTROL");
  StageField expands_stencil = field("STENCIL_COMPRESS_DISABLE", "RENDER_CONTROL");
  StageField resummarises = field("RESUMMARIZE_ENABLE", "RENDER_CONTROL");
  /// Any of these makes the pixel shader run without a colour target.
  StageField needs_shader = joined(
      "SHADER_CONTROL", {"Z_EXPORT_ENABLE", "STENCIL_TEST_VAL_EXPORT_ENABLE", "STENCIL_OP_VAL_EXPORT_ENABLE",
                         "KILL_ENABLE", "MASK_EXPORT_ENABLE", "EXEC_ON_HIER_FAIL", "EXEC_ON_NOOP"});

 private:
  StageField joined(const std::string& in, const std::vector<std::string>& names) const {
    StageField all = field(names.front(), in);
    for (const std::string& name : names) all.mask |= field(name, in).mask;
    return all;
  }
  StageField operations(const std::string& face) const {
    return joined("STENCIL_CONTROL", {"STENCILFAIL" + face, "STENCILZPASS" + face, "STENCILZFAIL" + face});
  }
  StageField either_mask(const std::string& older, const std::string& face) const {
    const StageField found = field("STENCILWRITEMASK" + face, older);
    return found ? found : field("WRITEMASK" + face, "STENCIL_WRITE_MASK");
  }
};

struct TargetFields : FieldFinder {
  explicit TargetFields(Generation generation) : FieldFinder(generation, ""), depth(generation) {
    for (int slot = 0; slot < 8; ++slot) colors.emplace_back(generation, std::to_string(slot));
    const spec::Register* info = spec::find_register(generation, "CB_COLOR0_INFO");
    if (info != nullptr) formats = find_field(*info, "FORMAT");
  }

  std::vector<ColorFields> colors;
  DepthFields depth;
  const spec::RegisterField* formats = nullptr;
  const spec::AddressRole* hierarchical_depth = address("PA_SC_HIZ_BASE");
  const spec::AddressRole* hierarchical_stencil = address("PA_SC_HIS_BASE");
  StageField discards = field("DX_RASTERIZATION_KILL", "PA_CL_CLIP_CNTL");
  StageField mode = field("MODE", "CB_COLOR_CONTROL");
  StageField logic = field("ROP3", "CB_COLOR_CONTROL");
  StageField target_mask = field({}, "CB_TARGET_MASK");
  StageField shader_mask = field({}, "CB_SHADER_MASK");
};

}  // namespace pm4
