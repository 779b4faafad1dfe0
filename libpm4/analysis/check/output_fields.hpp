#pragma once

#include <cstdint>
#include <optional>

#include "analysis/check/work.hpp"
#include "cp/work/target_fields.hpp"

namespace pm4::lint {

/// What decides whether a draw has pixels, and where they go. Several groups of rules ask.
struct OutputFields : TargetFields {
  explicit OutputFields(Generation generation)
      : TargetFields(generation), export_formats(find_stage_field(generation, "SPI_SHADER_COL_FORMAT")) {}

  StageField export_formats;

  static constexpr std::uint32_t kDisabled = 0;  ///< Of `mode`. The others clear, resolve or decompress.
  static constexpr std::uint32_t kNormal = 1;

  /// The channels of each target that the masks are known to let through.
  std::uint32_t written_channels(const Work& work) const {
    if (work.is_on(discards) || work[mode] == kDisabled) return 0;
    return work[target_mask].value_or(0) & work[shader_mask].value_or(TrackedValue::kAllBits);
  }

  /// The hardware starts no pixel waves whose results would go nowhere, so RADV then binds no shader.
  std::optional<bool> runs_pixel_shader(const Work& work) const {
    if (work.is_on(discards)) return false;
    const FieldBits control = work.or_cleared(depth.needs_shader);
    if (control.value_or(0) != 0) return true;
    const FieldBits how = work[mode];
    if (written_channels(work) != 0 && how.value_or(kNormal) == kNormal) return true;
    const bool has_no_color = work[target_mask] || work[shader_mask] == 0U || (how && how != kNormal);
    return has_no_color && control ? std::optional{false} : std::nullopt;
  }
};

}  // namespace pm4::lint
