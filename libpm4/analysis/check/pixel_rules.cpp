#include "analysis/check/pixel_rules.hpp"

#include <array>
#include <bit>

#include <fmt/core.h>

namespace pm4::lint {
namespace {

// Bits of SPI_PS_INPUT_ENA and SPI_PS_INPUT_ADDR.
constexpr std::uint32_t kPerspectiveInputs = 0xf;
constexpr std::uint32_t kWeightInputs = 0xff;
constexpr std::uint32_t kPositionW = 1 << 11;
constexpr std::uint32_t kAllInputs = 0xffff;
/// The VGPRs that each takes.
constexpr std::array<std::uint32_t, 16> kInputVgprs{2, 2, 2, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1};

/// The name of a field's value.
std::string_view value_name(const Work& work, const StageField& field, std::uint32_t value) {
  for (const spec::RegisterField& each : spec::find_register(work.gpu.target(), field.offset)->fields) {
    if (each.shift == std::countr_zero(field.mask)) return each.name_of(value);
  }
  return {};
}

}  // namespace

void PixelRules::check(Work& work, const OutputFields& out) const {
  const std::optional<bool> runs = out.runs_pixel_shader(work);
  if (runs == false) return;
  check_inputs(work, runs.has_value());
  if (!runs) return;
  for (const StageField& field :
       {enabled_, placed_, out.depth.needs_shader, out.shader_mask, out.export_formats})
    work.need(field);
  check_interpolants(work);
  check_exports(work, out);
}

void PixelRules::check_inputs(const Work& work, bool is_certain) const {
  const FieldBits enabled = is_certain ? work.or_cleared(enabled_) : work[enabled_];
  if (!enabled) return;
  const std::string_view doubt = is_certain ? "" : "the draw may start no pixel shader";
  if ((*enabled & kWeightInputs) == 0) {
    work.report(Rule::PixelInputs,
                "SPI_PS_INPUT_ENA enables no PERSP_ or LINEAR_ interpolant, without which the GPU hangs",
                doubt);
  } else if ((*enabled & kPositionW) != 0 && (*enabled & kPerspectiveInputs) == 0) {
    work.report(Rule::PixelInputs, "SPI_PS_INPUT_ENA has POS_W_FLOAT_ENA, which needs a PERSP_ interpolant",
                doubt);
  }
  const FieldBits placed = work.or_cleared(placed_);
  if (!placed) return;
  if (const std::uint32_t lacking = *enabled & ~*placed & kAllInputs; lacking != 0) {
    const auto& fields = spec::find_register(work.gpu.target(), enabled_.offset)->fields;
    return work.report(Rule::PixelInputs,
                       fmt::format("SPI_PS_INPUT_ENA has {}, to which SPI_PS_INPUT_ADDR gives no VGPR",
                                   fields[static_cast<std::size_t>(std::countr_zero(lacking))].name),
                       doubt);
  }
  std::uint32_t loaded = 0;
  for (std::size_t bit = 0; (*enabled & kAllInputs) >> bit != 0; ++bit)
    loaded += (*placed >> bit & 1) * kInputVgprs[bit];
  StateReader read = work.reader();
  const FieldBits vgprs = read_resources(work.gpu, work.step.packet, Stage::Ps, read).vgprs;
  if (vgprs && loaded > *vgprs) {
    work.report(
        Rule::PixelInputs,
        fmt::format("SPI_PS_INPUT_ENA and SPI_PS_INPUT_ADDR fill {} VGPRs, but SPI_SHADER_PGM_RSRC1_PS "
                    "asks for {}",
                    loaded, *vgprs),
        doubt);
  }
}

void PixelRules::check_interpolants(Work& work) const {
  // An offset with this bit stands for a constant.
  constexpr std::uint32_t kUsesDefault = 0x20;
  const StageField& count_field = shader_registers(work.gpu.generation)[Stage::Ps].interpolants;
  work.need(count_field);
  const std::uint32_t count = work[count_field].value_or(0);
  if (count > parameters_.size()) {
    return work.report(Rule::PixelInputs,
                       fmt::format("{}.NUM_INTERP is {}, but there are {} SPI_PS_INPUT_CNTL",
                                   work.name(count_field), count, parameters_.size()));
  }
  const FieldBits last = work[vertex_outputs_];
  const FieldBits more = work.reader()(primitive_outputs_);
  for (std::uint32_t i = 0; i < count; ++i) {
    work.need(parameters_[i]);
    const FieldBits offset = work[parameters_[i]];
    if (!offset || (*offset & kUsesDefault) != 0 || work.is_on(sprites_[i])) continue;
    work.need(vertex_outputs_);
    if (attribute_ring_) work.check_base(attribute_ring_, {}, "the ring for the pixel shader's interpolants");
    if (last && more && *offset > *last + *more) {
      work.report(Rule::PixelInputs,
                  fmt::format("{} reads parameter {} as an interpolant, but by {} the last is {}",
                              work.name(parameters_[i]), *offset, outputs_, *last + *more),
                  "the pixel shader may not use it");
    }
  }
}

/// The exports are numbered without gaps, and go in order to the targets that CB_SHADER_MASK has.
void PixelRules::check_exports(const Work& work, const OutputFields& out) const {
  for (const StageField& enable : depth_exports_) {
    if (!work.is_on(enable) || work.or_cleared(depth_format_) != 0U) continue;
    work.report(
        Rule::ExportFormat,
        "DB_SHADER_CONTROL awaits an export of depth, stencil or coverage, but SPI_SHADER_Z_FORMAT is ZERO");
    break;
  }
  const FieldBits formats = work.or_cleared(out.export_formats);
  if (!formats) return;
  const unsigned exports = count_exports(*formats);
  if (exports < kColorTargets && *formats >> 4 * exports != 0) {
    // The PS4's compiler numbers exports by their targets.
    if (is_console(work.gpu.target().variant)) return;
    return work.report(
        Rule::ExportFormat,
        fmt::format("SPI_SHADER_COL_FORMAT is {:#x}: export {} is ZERO and a later one is not, "
                    "which can hang the GPU",
                    *formats, exports));
  }
  const FieldBits mask = work[out.shader_mask];
  if (!mask || work[out.mode] != OutputFields::kNormal) return;
  const std::uint32_t written = out.written_channels(work);
  for (unsigned slot = 0, next = 0; slot < kColorTargets; ++slot) {
    if (nibble(*mask, slot) == 0) continue;
    const std::uint32_t format = nibble(*formats, next++);
    if (nibble(written, slot) == 0 || !work.is_on(out.colors[slot].format)) continue;
    if (format == 0) {
      work.report(Rule::ExportFormat,
                  fmt::format("CB_SHADER_MASK and CB_TARGET_MASK write colour target {}, but "
                              "SPI_SHADER_COL_FORMAT has no export for it",
                              slot));
      continue;
    }
    // Exports of 32 bits a channel are not converted, and suit any target.
    const std::string_view exported = value_name(work, {out.export_formats.offset, 0xf}, format);
    const FieldBits number = work[number_types_[slot]];
    if (!number || exported.find("16") == std::string_view::npos) continue;
    const std::string_view stored = value_name(work, number_types_[slot], *number);
    if ((exported.find("INT") == std::string_view::npos) != (stored.find("INT") == std::string_view::npos)) {
      work.report(Rule::ExportFormat,
                  fmt::format("SPI_SHADER_COL_FORMAT exports {} to a target that {} gives {}", exported,
                              work.name(number_types_[slot]), stored));
    }
  }
}

}  // namespace pm4::lint
