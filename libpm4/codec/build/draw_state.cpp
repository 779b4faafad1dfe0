// The values are those that RADV sets for the same target and shaders.

#include <algorithm>

#include <fmt/core.h>

#include <pm4/registers.hpp>
#include <pm4/state_helpers.hpp>

#include "codec/build/settings.hpp"

namespace pm4 {
namespace {

using detail::Settings;

void add_surface(Settings& out, const ColorTarget& target) {
  const std::uint64_t base = Address{target.address.raw.bits}.value() >> 8;
  const auto low = static_cast<std::uint32_t>(base);
  const auto high = static_cast<std::uint32_t>(base >> 32);
  constexpr std::uint32_t kTwoDimensions = 1;
  out.add(
      reg::CbColor0Base{low}, reg::CbColor0BaseExt{high}, reg::CbColor0View{0},
      reg::CbTargetMask{.target0_enable = 0xf},
      reg::CbColor0Info{.format = reg::ColorFormatValue::Color8_8_8_8, .blend_clamp = 1, .simple_float = 1},
      reg::CbColor0Attrib2{.mip0_height = target.height - 1, .mip0_width = target.width - 1});
  if (out.is_before(Generation::Gfx10)) {
    out.add(reg::CbColor0Attrib{.resource_type = kTwoDimensions, .rb_aligned = 1, .pipe_aligned = 1},
            reg::CbMrt0Epitch{target.width - 1});
  } else if (out.is_before(Generation::Gfx11)) {
    out.add(
        reg::CbColor0Attrib{0},
        reg::CbColor0Attrib3{.resource_type = kTwoDimensions, .cmask_pipe_aligned = 1, .resource_level = 1});
  } else {
    out.add(reg::CbColor0Attrib{0}, reg::CbColor0Attrib3{.resource_type = kTwoDimensions});
  }
  if (out.is_from(Generation::Gfx12)) {
    out.add(reg::CbColor0View2{0}, reg::CbColor0FdccControl{0x10000004});
  } else if (out.is_from(Generation::Gfx11)) {
    out.add(reg::CbColor0FdccControl{0});
  } else {
    // Metadata that is not used still has a valid address.
    out.add(reg::CbColor0Cmask{low}, reg::CbColor0CmaskBaseExt{high}, reg::CbColor0Fmask{low},
            reg::CbColor0FmaskBaseExt{high});
  }
  if (out.is_before(Generation::Gfx10_3)) return;
  // Two quads at a time are written, for which the export is packed to the target's format.
  constexpr auto kNoBlending = reg::SxOptCombFcnValue::OptCombBlendDisabled;
  out.add(reg::SxPsDownconvert{.mrt0 = reg::SxDownconvertFormatValue::SxRtExport8_8_8_8},
          reg::SxBlendOptEpsilon{.mrt0_epsilon = reg::SxBlendOptEpsilonMrt0EpsilonValue::X8bitFormat0_5},
          reg::SxBlendOptControl{0},
          reg::SxMrt0BlendOpt{.color_comb_fcn = kNoBlending, .alpha_comb_fcn = kNoBlending});
}

void add_viewport(Settings& out, const ColorTarget& target) {
  const float x = static_cast<float>(target.width) / 2;
  const float y = static_cast<float>(target.height) / 2;
  // Primitives are clipped only where they leave the rasteriser's range.
  const auto guard_band = [](float half) { return (32767 - half) / half; };
  out.add(reg::PaClVportXscale{x}, reg::PaClVportXoffset{x}, reg::PaClVportYscale{y},
          reg::PaClVportYoffset{y}, reg::PaClVportZscale{1.0F}, reg::PaClVportZoffset{0.0F},
          reg::PaScVportZmin0{0.0F}, reg::PaScVportZmax0{1.0F}, reg::PaClGbHorzClipAdj{guard_band(x)},
          reg::PaClGbVertClipAdj{guard_band(y)}, reg::PaClGbHorzDiscAdj{1.0F}, reg::PaClGbVertDiscAdj{1.0F});
  // GFX12 takes the last pixel, and the others the one after it.
  const std::uint32_t less = out.is_from(Generation::Gfx12) ? 1 : 0;
  out.add(reg::PaScScreenScissorBr{.br_x = target.width, .br_y = target.height}, reg::PaScWindowScissorTl{0},
          reg::PaScWindowScissorBr{.br_x = target.width - less, .br_y = target.height - less},
          less != 0 ? reg::PaScVportScissor0Tl{0} : reg::PaScVportScissor0Tl{.window_offset_disable = 1},
          reg::PaScVportScissor0Br{.br_x = target.width - less, .br_y = target.height - less});
}

/// The registers that every stage has. `inputs` are the VGPRs that the hardware fills.
template <class Low, class High, class Rsrc1, class Rsrc2>
void add_program(Settings& out, const GraphicsShader& shader, std::uint32_t first_user_sgpr,
                 std::uint32_t inputs) {
  constexpr std::uint32_t kMostVgprs = 256;
  constexpr std::uint32_t kMostSgprs = 112;
  if (!shader.address.has_value()) throw Error{"a shader's address must be given"};
  if (shader.vgprs > kMostVgprs || shader.sgprs > kMostSgprs || shader.user_sgprs > 32) {
    throw Error{
        fmt::format("a shader has at most {} VGPRs, {} SGPRs and 32 user SGPRs", kMostVgprs, kMostSgprs)};
  }
  Rsrc1 first{.vgprs = (std::max(shader.vgprs, inputs) - 1) / 4,
              .float_mode = reg::FloatModeValue::Fp16_64Denorms};
  if (out.is_before(Generation::Gfx10))
    first.sgprs = (std::max({shader.sgprs, first_user_sgpr + shader.user_sgprs, 1U}) - 1) / 8;
  if (out.is_before(Generation::Gfx12)) first.dx10_clamp = 1;
  if (out.is_from(Generation::Gfx10) && out.is_before(Generation::Gfx12)) first.mem_ordered = 1;
  out.add(Low{.address = shader.address}, High{.address = shader.address}, first,
          Rsrc2{.user_sgpr = shader.user_sgprs % 32, .user_sgpr_msb = shader.user_sgprs / 32});
}

void add_ngg(Settings& out, const GraphicsShader& shader) {
  constexpr std::uint32_t kGroupSize = 128;
  const bool is_gfx12 = out.is_from(Generation::Gfx12);
  add_program<reg::SpiShaderPgmLoEs, reg::SpiShaderPgmHiEs, reg::SpiShaderPgmRsrc1Gs,
              reg::SpiShaderPgmRsrc2Gs>(out, shader, 8, is_gfx12 ? 4 : 6);
  out.add(reg::SpiShaderIdxFormat{.idx0_export_format = reg::SpiShaderFormatValue::SpiShader1comp},
          reg::GeMaxOutputPerSubgroup{kGroupSize}, reg::GeNggSubgrpCntl{.prim_amp_factor = 1},
          reg::VgtGsInstanceCnt{.cnt = 1});
  reg::GeCntl groups{.prims_per_subgrp = kGroupSize, .verts_per_subgrp = kGroupSize};
  groups.prim_grp_size = is_gfx12 ? 256 : 252;
  groups.dis_pg_size_adjust_for_strip = is_gfx12;
  if (is_gfx12) {
    return out.add(groups, reg::VgtShaderStagesEn{.primgen_passthru_no_msg = 1},
                   reg::SpiShaderGsOutConfigPs{.no_pc_export = 1});
  }
  out.add(groups, reg::SpiVsOutConfig{.no_pc_export = 1},
          reg::VgtShaderStagesEn{.es_en = reg::VgtStagesEsEnValue::EsStageReal,
                                 .primgen_en = 1,
                                 .max_primgrp_in_wave = 2,
                                 .primgen_passthru_en = 1,
                                 .primgen_passthru_no_msg = 1});
}

}  // namespace

inline namespace builders {

void set_color_target(CommandStream& stream, const ColorTarget& target) {
  constexpr std::uint32_t kLargest = 16384;
  detail::require_graphics(stream.target(), "set_color_target");
  const std::uint64_t address = target.address.raw.bits;
  if (address == 0 || address % 256 != 0 || !detail::is_canonical(address)) {
    throw Error{fmt::format(
        "a target's address has 48 bits, is a multiple of 256 and is not 0, but this is {:#x}", address)};
  }
  if (target.width == 0 || target.width % 64 != 0 || target.height == 0 ||
      std::max(target.width, target.height) > kLargest) {
    throw Error{fmt::format(
        "a linear target has 1 to {} pixels a side, and rows of a multiple of 64, but this is {}x{}",
        kLargest, target.width, target.height)};
  }
  Settings out{stream.target()};
  add_surface(out, target);
  add_viewport(out, target);
  out.write_to(stream);
}

void set_vertex_shader(CommandStream& stream, const GraphicsShader& shader) {
  detail::require_graphics(stream.target(), "set_vertex_shader");
  Settings out{stream.target()};
  out.add(reg::SpiShaderPosFormat{.pos0_export_format = reg::SpiShaderFormatValue::SpiShader4comp},
          reg::PaClVsOutCntl{0});
  if (out.is_from(Generation::Gfx11)) {
    add_ngg(out, shader);
  } else {
    add_program<reg::SpiShaderPgmLoVs, reg::SpiShaderPgmHiVs, reg::SpiShaderPgmRsrc1Vs,
                reg::SpiShaderPgmRsrc2Vs>(out, shader, 0, 1);
    out.add(reg::VgtShaderStagesEn{.max_primgrp_in_wave = 2});
    if (out.is_from(Generation::Gfx10)) {
      reg::GeCntl groups{.vert_grp_size = 256};
      groups.prim_grp_size = 128;
      out.add(groups, reg::SpiVsOutConfig{.no_pc_export = 1});
    } else {
      out.add(reg::SpiVsOutConfig{0});
    }
  }
  out.write_to(stream);
}

void set_pixel_shader(CommandStream& stream, const GraphicsShader& shader) {
  detail::require_graphics(stream.target(), "set_pixel_shader");
  Settings out{stream.target()};
  add_program<reg::SpiShaderPgmLoPs, reg::SpiShaderPgmHiPs, reg::SpiShaderPgmRsrc1Ps,
              reg::SpiShaderPgmRsrc2Ps>(out, shader, 0, 2);
  // The GPU hangs unless it gives the shader some weights.
  out.add(reg::SpiPsInputEna{.persp_center_ena = 1}, reg::SpiPsInputAddr{.persp_center_ena = 1},
          reg::SpiPsInControl{0}, reg::SpiShaderZFormat{0},
          reg::SpiShaderColFormat{.col0_export_format = reg::SpiShaderExFormatValue::SpiShaderFp16Abgr},
          reg::CbShaderMask{.output0_enable = 0xf},
          reg::DbShaderControl{.z_order = reg::ZOrderValue::EarlyZThenLateZ,
                               .dual_quad_disable = out.is_before(Generation::Gfx10_3)});
  out.write_to(stream);
}

}  // namespace builders
}  // namespace pm4
