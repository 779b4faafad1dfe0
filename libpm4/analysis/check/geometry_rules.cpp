#include "analysis/check/geometry_rules.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <pm4/packet_enums.hpp>

namespace pm4::lint {
namespace {

// Of VGT_PRIMITIVE_TYPE.
constexpr std::uint32_t kNoPrimitive = 0;
constexpr std::uint32_t kPatch = 9;

}  // namespace

void GeometryRules::check_stages(Work& work) const {
  work.need(has_hs_);
  const auto is_lacking = [&](const StageField& program) { return !program || work.is_unset(program); };
  if (!work[has_hs_] && std::ranges::all_of(programs_, is_lacking)) {
    const auto is_inherited = [&](const StageField& program) {
      return program && work.state[program.offset].has_writer;
    };
    work.lack("a vertex-stage program (SPI_SHADER_PGM_LO_*)", std::ranges::any_of(programs_, is_inherited));
  }
  if (work.is_from(Generation::Gfx11) && work.or_cleared(has_ngg_) == 0U) {
    work.report(Rule::ShaderStages,
                "VGT_SHADER_STAGES_EN lacks PRIMGEN_EN, but from GFX11 on only NGG shaders can draw");
  }
  if (position_ring_) {
    work.check_base(position_ring_, {}, "the position ring");
    work.check_base(primitive_ring_, {}, "the primitive ring");
  }
  check_positions(work);
  if (work.launch.is_mesh) return;

  work.need(primitive_);
  const FieldBits primitive = work[primitive_];
  const FieldBits has_hs = work.or_cleared(has_hs_);
  if (primitive == kNoPrimitive) {
    work.report(Rule::PrimitiveType, "VGT_PRIMITIVE_TYPE is DI_PT_NONE, so the vertices form no primitive");
  } else if (primitive && has_hs && (*primitive == kPatch) != (*has_hs != 0)) {
    work.report(Rule::PrimitiveType,
                *has_hs != 0
                    ? "VGT_SHADER_STAGES_EN has tessellation on, but VGT_PRIMITIVE_TYPE is not DI_PT_PATCH"
                    : "VGT_PRIMITIVE_TYPE is DI_PT_PATCH, but VGT_SHADER_STAGES_EN has tessellation off");
  } else if (has_hs == 1U) {
    check_tessellation(work);
  }
}

void GeometryRules::check_tessellation(Work& work) const {
  if (work[has_ls_] == 0U) work.report(Rule::ShaderStages, "VGT_SHADER_STAGES_EN has HS_EN without LS_EN");
  work.need(patches_);
  if (work.or_cleared(patches_) == 0U)
    work.report(Rule::ShaderStages, "tessellation is on, but VGT_LS_HS_CONFIG.NUM_PATCHES is 0");
  // A console's system software sets up the ring.
  if (!is_console(work.gpu.target().variant))
    work.check_base(factors_low_, factors_high_, "the ring of tessellation factors");
}

/// The clipper waits for as many vectors of each vertex as PA_CL_VS_OUT_CNTL names.
void GeometryRules::check_positions(Work& work) const {
  work.need(positions_);
  const FieldBits formats = work.or_cleared(positions_);
  if (!formats) return;
  const unsigned exported = count_exports(*formats);
  const auto awaited =
      1 + std::ranges::count_if(vectors_, [&](const StageField& vector) { return work.is_on(vector); });
  if (exported == 0) {
    work.report(Rule::ExportFormat, "SPI_SHADER_POS_FORMAT exports no position");
  } else if (exported < awaited) {
    work.report(Rule::ExportFormat,
                fmt::format("PA_CL_VS_OUT_CNTL awaits {} position exports, but SPI_SHADER_POS_FORMAT has {}",
                            awaited, exported));
  }
}

void GeometryRules::check_indices(Work& work) const {
  work.need(index_type_);
  const IndexSize smallest = work.is_from(Generation::Gfx8) ? IndexSize::Index8 : IndexSize::Index32;
  if (const FieldBits type = work[index_type_]; type > static_cast<std::uint32_t>(smallest)) {
    work.report(Rule::IndexBuffer, fmt::format("VGT_INDEX_TYPE is {}, which is no size of an index on {}",
                                               *type, name_of(work.gpu.generation)));
  }
  const Packet& packet = work.step.packet;
  const std::optional<std::uint64_t> size = packet.field(FieldId::MaxSize);
  const std::optional<std::uint64_t> count = packet.field(FieldId::IndexCount);
  if (!size || !count || *count <= *size) return;
  if (*size == 0 && work.gpu.generation == Generation::Gfx10) {
    work.report(Rule::IndexBuffer, "max_size is 0, and an empty index buffer hangs GFX10",
                work.context().console_doubt());
  } else {
    // RADV gives Vulkan's null index buffer no index, or one.
    const bool may_be_null = *size <= 1 && work.step.ib->kind() != Root::Kind::Stream;
    work.report(Rule::IndexBuffer,
                fmt::format("index_count is {}, but max_size gives the index buffer {}; the rest read as 0",
                            *count, *size),
                may_be_null ? "Vulkan can bind no index buffer on purpose" : "");
  }
}

}  // namespace pm4::lint
