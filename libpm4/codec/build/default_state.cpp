// The values are those of ac_cmdbuf.c and RADV in Mesa 25.0, and for GFX12 in 26.1. Where Mesa tunes one to
// the chip, such as binning, late allocation and CU masks, it is the value that suits every chip.

#include <string>

#include <fmt/core.h>

#include <pm4/packets.hpp>
#include <pm4/registers.hpp>
#include <pm4/state_helpers.hpp>

#include "codec/build/settings.hpp"

namespace pm4 {
namespace {

using detail::Settings;

bool is_accelerator(Target target) {
  return target.generation == Generation::Gfx9_4 || target.variant == Variant::Mi100 ||
         target.variant == Variant::Mi200;
}

/// `pattern` has a {} for each number below `count`.
void add_each(Settings& out, std::string_view pattern, unsigned count, std::uint32_t value) {
  for (unsigned i = 0; i < count; ++i) out.add(fmt::format(fmt::runtime(pattern), i), value);
}

/// Turns off the loading and shadowing of registers, which another process may have left on.
void take_context(CommandStream& stream) {
  stream.emit(ContextControl{.update_load_enables = true, .update_shadow_enables = true});
}

void add_shader_defaults(Settings& out) {
  constexpr std::uint32_t kAllCus = 0xffff;
  constexpr std::uint32_t kNoWaveLimit = 63;
  if (out.is_from(Generation::Gfx12)) {
    out.add(reg::SpiShaderPgmRsrc3Ps{.cu_en = kAllCus}, reg::SpiShaderPgmRsrc3Gs{0xfffffdfd},
            reg::SpiShaderPgmRsrc4Ps{.wave_limit = 1023, .lds_group_size = 1},
            reg::SpiShaderPgmRsrc4Gs{0x7f0bff});
    out.clear({"SPI_SHADER_GS_MESHLET_CTRL"});
  } else if (out.is_from(Generation::Gfx11)) {
    out.add(reg::SpiShaderPgmRsrc3Ps{.cu_en = kAllCus, .wave_limit = kNoWaveLimit, .lds_group_size = 1},
            reg::SpiShaderPgmRsrc3Gs{.cu_en = kAllCus, .wave_limit = kNoWaveLimit},
            reg::SpiShaderPgmRsrc4Ps{0}, reg::SpiShaderPgmRsrc4Gs{.cu_en = 1});
  } else {
    out.add(reg::SpiShaderPgmRsrc3Ps{.cu_en = kAllCus, .wave_limit = kNoWaveLimit},
            reg::SpiShaderPgmRsrc3Vs{.cu_en = kAllCus, .wave_limit = kNoWaveLimit},
            reg::SpiShaderLateAllocVs{0});
  }
  if (out.is_before(Generation::Gfx10)) return;
  out.add(reg::SpiShaderReqCtrlPs{.soft_grouping_en = 1, .number_of_requests_per_cu = 3});
  add_each(out, "SPI_SHADER_USER_ACCUM_PS_{}", 4, 0);
  add_each(out, "SPI_SHADER_USER_ACCUM_ESGS_{}", 4, 0);
  if (out.is_from(Generation::Gfx11)) return;
  out.add(reg::SpiShaderPgmRsrc4Ps{.cu_en = kAllCus}, reg::SpiShaderPgmRsrc4Vs{.cu_en = kAllCus},
          reg::SpiShaderReqCtrlVs{0});
  add_each(out, "SPI_SHADER_USER_ACCUM_VS_{}", 4, 0);
}

void add_geometry_defaults(Settings& out) {
  out.add(reg::VgtPrimitiveType{.prim_type = reg::VgtDiPrimTypeValue::DiPtTrilist},
          reg::VgtGsOutPrimType{.outprim_type = reg::VgtGsOutprimTypeValue::Tristrip});
  out.clear({"VGT_INSTANCE_BASE_ID", "VGT_PRIMITIVEID_EN"});
  if (out.is_before(Generation::Gfx12)) out.add(reg::VgtEsgsRingItemsize{1});
  if (out.is_before(Generation::Gfx11)) out.clear({"VGT_GS_MODE"});
  if (out.is_before(Generation::Gfx10)) {
    out.add(reg::VgtMaxVtxIndx{0xffffffff}, reg::VgtInstanceStepRate0{1}, reg::VgtVertexReuseBlockCntl{30},
            reg::IaMultiVgtParam{
                .primgroup_size = 127, .wd_switch_on_eop = 1, .en_inst_opt_basic = 1, .en_inst_opt_adv = 1});
    return out.clear({"VGT_MIN_VTX_INDX", "VGT_INDX_OFFSET", "VGT_MULTI_PRIM_IB_RESET_EN"});
  }
  out.add(reg::GeMaxVtxIndx{0xffffffff});
  out.clear({"GE_MIN_VTX_INDX", "GE_INDX_OFFSET", "GE_STEREO_CNTL", "GE_USER_VGPR_EN"});
  if (out.is_before(Generation::Gfx12)) out.clear({"GE_PC_ALLOC"});
  if (out.is_from(Generation::Gfx10_3)) {
    out.add(reg::PaClNggCntl{.vertex_reuse_depth = 30});
    out.clear({"GE_VRS_RATE", "VGT_DRAW_PAYLOAD_CNTL", "PA_CL_VRS_CNTL"});
  }
  if (out.is_before(Generation::Gfx11)) {
    return out.add(reg::GeMultiPrimIbResetEn{0}, reg::VgtVertexReuseBlockCntl{14},
                   reg::PaScNggModeCntl{.max_deallocs_in_wave = 512});
  }
  out.add(reg::GeMultiPrimIbResetEn{.disable_for_auto_index = 1},
          reg::PaScNggModeCntl{.max_deallocs_in_wave = out.is_from(Generation::Gfx12) ? 64 : 16});
}

reg::PaScBinnerCntl0 binning_off(const Settings& out) {
  using Mode = reg::BinningModeValue;
  if (out.is_before(Generation::Gfx10))
    return {.binning_mode = Mode::DisableBinningUseLegacySc, .disable_start_of_prim = 1};
  const bool is_gfx12 = out.is_from(Generation::Gfx12);
  return {.binning_mode = out.is_from(Generation::Gfx11_5) ? 3 : 2,
          .bin_size_x_extend = reg::BinSizeExtendValue::BinSize128Pixels,
          .bin_size_y_extend = reg::BinSizeExtendValue::BinSize128Pixels,
          .disable_start_of_prim = 1,
          .fpovs_per_batch = is_gfx12 ? 63 : 0,
          .optimal_bin_selection = is_gfx12,
          .flush_on_binning_transition = 1};
}

void add_raster_defaults(Settings& out) {
  constexpr auto kFilled = reg::PaSuScModeCntlPolymodeFrontPtypeValue::XDrawTriangles;
  const bool is_before_gfx12 = out.is_before(Generation::Gfx12);
  out.add(reg::PaClClipCntl{.dx_clip_space_def = 1, .dx_linear_attr_clip_ena = 1},
          reg::PaClVteCntl{.vport_x_scale_ena = 1,
                           .vport_x_offset_ena = 1,
                           .vport_y_scale_ena = 1,
                           .vport_y_offset_ena = 1,
                           .vport_z_scale_ena = 1,
                           .vport_z_offset_ena = 1,
                           .vtx_w0_fmt = 1},
          reg::PaSuScModeCntl{.polymode_front_ptype = kFilled, .polymode_back_ptype = kFilled},
          reg::PaSuVtxCntl{.pix_center = 1,
                           .round_mode = reg::PaSuVtxCntlRoundModeValue::XRoundToEven,
                           .quant_mode = reg::QuantModeValue::X16_8FixedPoint1_256th},
          reg::PaSuPrimFilterCntl{.xmax_right_exclusion = is_before_gfx12,
                                  .ymax_bottom_exclusion = is_before_gfx12},
          reg::PaScModeCntl0{.vport_scissor_enable = 1, .alternate_rbs_per_tile = 1},
          reg::PaScModeCntl1{.walk_align8_prim_fits_st = 1,
                             .walk_fence_enable = 1,
                             .walk_fence_size = 3,
                             .supertile_walk_order_enable = 1,
                             .tile_walk_order_enable = 1,
                             .multi_shader_engine_prim_discard_enable = 1,
                             .force_eov_cntdwn_enable = 1,
                             .force_eov_rez_enable = 1,
                             .out_of_order_water_mark = is_before_gfx12 ? 7 : 0},
          reg::PaScConservativeRasterizationCntl{.null_squad_aa_mask_enable = 1},
          reg::PaScCliprectRule{0xffff}, reg::PaScAaMaskX0y0X1y0{0xffffffff},
          reg::PaScAaMaskX0y1X1y1{0xffffffff}, binning_off(out));
  out.clear({"PA_SC_AA_CONFIG", "PA_SC_CENTROID_PRIORITY_0", "PA_SC_CENTROID_PRIORITY_1",
             "PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0_0", "PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y1_0",
             "PA_SC_AA_SAMPLE_LOCS_PIXEL_X1Y0_0", "PA_SC_AA_SAMPLE_LOCS_PIXEL_X1Y1_0", "SPI_BARYC_CNTL"});
  if (is_before_gfx12) out.add(reg::PaSuSmallPrimFilterCntl{.small_prim_filter_enable = 1});
  if (out.is_before(Generation::Gfx10)) {
    // CLEAR_STATE does not restore these there.
    out.add(reg::PaScGenericScissorTl{.window_offset_disable = 1},
            reg::PaScGenericScissorBr{.br_x = 16384, .br_y = 16384});
  }
}

void add_output_defaults(Settings& out) {
  out.add(reg::CbColorControl{.mode = reg::CBModeValue::CbNormal, .rop3 = reg::Rop3Value::Rop3Copy});
  add_each(out, "CB_BLEND{}_CONTROL", 8, 0);
  add_each(out, "CB_COLOR{}_INFO", 8, 0);
  out.clear({"CB_TARGET_MASK", "DB_DEPTH_CONTROL", "DB_RENDER_CONTROL", "DB_ALPHA_TO_MASK"});
  out.add(reg::DbZInfo{.num_samples = out.is_from(Generation::Gfx11) ? 3 : 0});
  if (out.is_from(Generation::Gfx10_3)) {
    out.add(reg::DbRenderOverride2{.centroid_computation_mode = 1}, reg::SxPsDownconvertControl{0xff});
  }
  if (out.is_from(Generation::Gfx12)) return;
  out.add(reg::DbEqaa{
      .high_quality_intersections = 1, .incoherent_eqaa_reads = 1, .static_anchor_associations = 1});
  out.clear({"DB_STENCIL_INFO", "DB_RENDER_OVERRIDE"});
  // Writes stream through L2, and reads do not stay in it.
  if (out.is_from(Generation::Gfx11)) {
    return out.add(reg::DbCountControl{0}, reg::CbRmiGl2CacheControl{0xaa0015},
                   reg::DbRmiL2CacheControl{0x2a0055});
  }
  out.add(reg::DbCountControl{.zpass_increment_disable = 1},
          reg::DbDfsmControl{.punchout_mode = reg::DbDfsmControlPunchoutModeValue::ForceOff});
  if (out.is_from(Generation::Gfx10))
    out.add(reg::CbRmiGl2CacheControl{0x550055}, reg::DbRmiL2CacheControl{0x150055});
}

/// GFX12 has no CLEAR_STATE. Those given as one number are AMD's choices for caches and throttling.
void add_gfx12_defaults(Settings& out) {
  out.clear({"DB_COUNT_CONTROL",
             "DB_GL1_INTERFACE_CONTROL",
             "DB_HTILE_SURFACE",
             "DB_SPI_VRS_CENTER_LOCATION",
             "DB_VIEWPORT_CONTROL",
             "GE_IA_ENHANCE",
             "GE_SE_ENHANCE",
             "GE_WD_ENHANCE",
             "PA_CL_NANINF_CNTL",
             "PA_SC_GENERIC_SCISSOR_TL",
             "PA_SC_HISZ_RENDER_OVERRIDE",
             "PA_SC_HIS_INFO",
             "PA_SC_HIZ_INFO",
             "PA_SC_SAMPLE_PROPERTIES",
             "PA_SC_SCREEN_EXTENT_CONTROL",
             "PA_SC_SCREEN_SCISSOR_TL",
             "PA_SC_TILE_STEERING_OVERRIDE",
             "PA_SC_VRS_INFO",
             "PA_SC_VRS_OVERRIDE_CNTL",
             "PA_SU_HARDWARE_SCREEN_OFFSET",
             "PA_SU_OVER_RASTERIZATION_CNTL",
             "SC_MEM_TEMPORAL",
             "VGT_PRIMITIVEID_RESET",
             "VGT_REUSE_OFF"});
  out.add(reg::DbEqaa{.high_quality_intersections = 1, .static_anchor_associations = 1},
          reg::DbRenderOverride{.force_stencil_read = 1}, reg::DbStencilInfo{.tile_stencil_disable = 1},
          reg::PaScGenericScissorBr{0xffffffff}, reg::PaScEdgerule{0xaaaaaaaa},
          reg::PaScHiszControl{.round = 2},
          reg::PaScBinnerCntl1{.max_alloc_count = 254, .max_prim_per_batch = 511},
          reg::PaScBinnerCntl2{.enable_ping_pong_bin_order = 1}, reg::PaScBinnerOutputTimeoutCounter{0x800},
          reg::PaScShaderControl{.realign_dquads_after_n_waves = 1}, reg::PaStereoCntl{.stereo_mode = 1},
          reg::PaSuSmallPrimFilterCntl{.small_prim_filter_enable = 1, .sc_1xmsaa_compatible_disable = 1},
          reg::SpiBarycSsaaCntl{.covered_centroid_is_center = 1});
  out.add(reg::CbRmiGl2CacheControl{0x800004}, reg::DbMemTemporal{0x924}, reg::ScMemSpecRead{0x15},
          reg::GeGsThrottle{0x7f9a80e1}, reg::SpiGrpLaunchGuaranteeEnable{0x8a4d},
          reg::SpiGrpLaunchGuaranteeCtrl{0x401123});
  add_each(out, "CB_MEM{}_INFO", 8, 0x24);
}

/// The registers give each ring's size for one shader engine, in blocks of 64 KiB or in 32 bytes.
void set_rings(CommandStream& stream, Value<Address> rings) {
  constexpr std::uint64_t kBlock = 1 << 16;
  constexpr std::uint64_t kMostEngines = 8;
  constexpr std::uint64_t kAttributeBlocks = 22;
  constexpr std::uint64_t kPositionBlocks = 4;
  static_assert(kGraphicsRingsSize.count == kMostEngines * (kAttributeBlocks + kPositionBlocks + 1) * kBlock);
  const std::uint64_t address = rings.raw.bits;
  if (address == 0 || address % kBlock != 0 || !detail::is_canonical(address)) {
    throw Error{
        fmt::format("{} needs rings: the address of pm4::kGraphicsRingsSize bytes, a multiple of 64 KiB",
                    name_of(stream.target().generation))};
  }
  // They may change only while the pipeline is idle.
  stream.emit(ReleaseMem{.pws_enable = true});
  stream.emit(AcquireMem{.pws_stage_sel = PwsStage::CpMe});
  const std::uint64_t attributes = Address{address}.value() / kBlock;
  const std::uint64_t positions = attributes + kMostEngines * kAttributeBlocks;
  Settings out{stream.target()};
  out.add(reg::SpiGsThrottleCntl1{0x12355123}, reg::SpiGsThrottleCntl2{0x1544d},
          reg::SpiAttributeRingBase{attributes},
          reg::SpiAttributeRingSize{.mem_size = kAttributeBlocks - 1, .l1_policy = 1});
  if (out.is_from(Generation::Gfx12)) {
    out.add(reg::GePosRingBase{positions}, reg::GePosRingSize{.mem_size = kPositionBlocks * kBlock / 32},
            reg::GePrimRingBase{positions + kMostEngines * kPositionBlocks},
            reg::GePrimRingSize{.mem_size = 2046,
                                .scope = 2,
                                .paf_temporal = 3,
                                .pab_temporal = 3,
                                .force_se_scope = 1,
                                .pab_nofill = 1});
  }
  out.write_to(stream);
}

}  // namespace

void detail::require_graphics(Target target, std::string_view helper) {
  if (target.queue != Queue::Gfx || is_accelerator(target))
    throw Error{fmt::format("{} needs a graphics queue", helper)};
  // Before GFX9, drivers ask the kernel for the raster configuration and the tiling of each card.
  if (target.generation < Generation::Gfx9 || is_console(target.variant)) {
    throw Error{fmt::format("{} knows GFX9 to GFX12, and not {}", helper, name_of(RegisterTable{target}))};
  }
}

inline namespace builders {

void set_default_compute_state(CommandStream& stream) {
  const Target target = stream.target();
  if (is_console(target.variant) || language_of(target.queue) != Language::Pm4)
    throw Error{"set_default_compute_state needs a graphics or compute queue, and knows no console"};
  Settings out{target};
  out.clear({"COMPUTE_START_X", "COMPUTE_START_Y", "COMPUTE_START_Z", "COMPUTE_RESOURCE_LIMITS",
             "COMPUTE_TMPRING_SIZE"});
  if (out.is_from(Generation::Gfx9_4) || target.variant == Variant::Mi200) out.clear({"COMPUTE_PGM_RSRC3"});
  // An accelerator's CU masks belong to its queue, and neither kfdtest nor tinygrad sets them.
  if (!is_accelerator(target)) {
    const unsigned engines = out.is_from(Generation::Gfx12)   ? 9
                             : out.is_from(Generation::Gfx11) ? 8
                             : out.is_from(Generation::Gfx7)  ? 4
                                                              : 2;
    add_each(out, "COMPUTE_STATIC_THREAD_MGMT_SE{}", engines, 0xffffffff);
    if (out.is_from(Generation::Gfx9) && out.is_before(Generation::Gfx11))
      out.add(reg::CpCoherStartDelay{out.is_from(Generation::Gfx10) ? 32 : 0});
  }
  if (out.is_from(Generation::Gfx10)) {
    add_each(out, "COMPUTE_USER_ACCUM_{}", 4, 0);
    out.clear({"COMPUTE_DISPATCH_TUNNEL"});
  }
  if (out.is_from(Generation::Gfx11)) out.add(reg::ComputeDispatchInterleave{64});
  if (out.is_from(Generation::Gfx12))
    out.clear({"COMPUTE_PERFCOUNT_ENABLE", "COMPUTE_DISPATCH_PKT_ADDR_LO", "COMPUTE_DISPATCH_PKT_ADDR_HI"});

  CommandStream all{target};
  if (target.queue == Queue::Gfx && !is_accelerator(target)) take_context(all);
  out.write_to(all);
  stream.append(all.dwords());
}

void set_default_graphics_state(CommandStream& stream, const GraphicsDefaults& defaults) {
  detail::require_graphics(stream.target(), "set_default_graphics_state");
  Settings out{stream.target()};
  add_shader_defaults(out);
  add_geometry_defaults(out);
  add_raster_defaults(out);
  add_output_defaults(out);
  if (out.is_from(Generation::Gfx12)) add_gfx12_defaults(out);

  CommandStream all{out.target};
  take_context(all);
  if (out.is_before(Generation::Gfx12)) all.emit(ClearState{});
  if (out.is_from(Generation::Gfx11)) set_rings(all, defaults.rings);
  out.write_to(all);
  all.emit(NumInstances{});
  stream.append(all.dwords());
}

}  // namespace builders
}  // namespace pm4
