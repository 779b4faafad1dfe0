#include "cp/render_mode.hpp"

#include <initializer_list>
#include <utility>

#include "cp/shader_resources.hpp"

namespace pm4 {
namespace {

/// Several fields of one register as one, without those that the generation lacks.
StageField joined_fields(Generation generation, std::string_view name,
                         std::initializer_list<std::string_view> fields) {
  const spec::Register* known = spec::find_register(generation, name);
  if (known == nullptr) return {};
  StageField joined{known->offset, fields.size() == 0 ? 0xffffffff : 0};
  for (const std::string_view each : fields) {
    if (const spec::RegisterField* field = find_field(*known, each)) joined.mask |= field->mask();
  }
  return joined;
}

}  // namespace

RenderModeReader::RenderModeReader(Generation generation)
    : color_mode_(joined_fields(generation, "CB_COLOR_CONTROL", {"MODE"})),
      target_mask_(joined_fields(generation, "CB_TARGET_MASK", {})),
      primitive_(joined_fields(generation, "VGT_PRIMITIVE_TYPE", {"PRIM_TYPE"})),
      clears_(joined_fields(generation, "DB_RENDER_CONTROL", {"DEPTH_CLEAR_ENABLE", "STENCIL_CLEAR_ENABLE"})),
      copies_(joined_fields(generation, "DB_RENDER_CONTROL", {"DEPTH_COPY", "STENCIL_COPY"})),
      resummarizes_(joined_fields(generation, "DB_RENDER_CONTROL", {"RESUMMARIZE_ENABLE"})),
      decompresses_(
          joined_fields(generation, "DB_RENDER_CONTROL",
                        {"DEPTH_COMPRESS_DISABLE", "STENCIL_COMPRESS_DISABLE", "DECOMPRESS_ENABLE"})),
      tests_(joined_fields(generation, "DB_DEPTH_CONTROL", {"Z_ENABLE", "STENCIL_ENABLE"})) {
  if (!color_mode_) return;
  const spec::Enum& modes = *find_field(*spec::find_register(generation, "CB_COLOR_CONTROL"), "MODE")->values;
  for (std::size_t value = 0; value < color_modes_.size(); ++value) {
    for (const auto& [name, mode] : {std::pair{"ELIMINATE_FAST_CLEAR", RenderMode::EliminateFastClear},
                                     std::pair{"RESOLVE", RenderMode::Resolve},
                                     std::pair{"FMASK_DECOMPRESS", RenderMode::FmaskDecompress},
                                     std::pair{"DCC_DECOMPRESS", RenderMode::DccDecompress}}) {
      if (modes.name_of(value).ends_with(name)) color_modes_[value] = mode;
    }
  }
}

std::pair<RenderMode, Evidence> RenderModeReader::read(const RegisterState& state) const {
  constexpr std::uint32_t kRectangleList = 0x11;  // DI_PT_RECTLIST
  StateReader field{state};
  const std::optional<std::uint32_t> color = field(color_mode_);
  if (color_modes_[color.value_or(0)] != RenderMode::Normal) return {color_modes_[*color], field.evidence};
  // Drivers do these with rectangles, which no API has.
  if (field(primitive_) != kRectangleList) return {RenderMode::Normal, Evidence::Inferred};
  if (field(copies_).value_or(0) != 0) return {RenderMode::DepthCopy, field.evidence};
  if (field(clears_).value_or(0) != 0) return {RenderMode::DepthClear, field.evidence};
  // Every draw to a depth image in an uncompressed layout turns compression off too, but it has other work.
  const bool is_idle = (color == 0U || field(target_mask_) == 0U) && field(tests_) == 0U;
  if (is_idle && field(resummarizes_).value_or(0) != 0) return {RenderMode::DepthResummarize, field.evidence};
  if (is_idle && field(decompresses_).value_or(0) != 0) return {RenderMode::DepthDecompress, field.evidence};
  return {RenderMode::Normal, Evidence::Inferred};
}

}  // namespace pm4
