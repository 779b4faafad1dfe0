#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <pm4/chips.hpp>

#include "cp/shader_resources.hpp"

namespace pm4 {

/// How many waves of a shader fit on one SIMD, if nothing else runs.
struct Occupancy {
  enum class Limit : std::uint8_t { WaveSlots, Vgprs, Sgprs, Lds, Workgroups };

  std::uint32_t waves = 0;  ///< 0 if one workgroup does not fit.
  std::uint32_t wave_slots = 0;
  Limit limit = Limit::WaveSlots;
  /// What would fit if workgroups could be split, rounded up. RADV up to 25.0 reports this figure.
  std::uint32_t waves_if_split = 0;
  bool ignores_lds = false;  ///< A geometry stage uses LDS, and the size of its groups is not fixed.

  friend bool operator==(const Occupancy&, const Occupancy&) = default;
};
/// "wave-slots", "vgprs", "sgprs", "lds" or "workgroups".
std::string_view name_of(Occupancy::Limit limit);

inline constexpr std::uint32_t kMostThreadsOfWorkgroup = 1024;

/// An instruction names one of 256. Where the accumulators share the VGPRs' file, they are as many again.
std::uint32_t most_vgprs_of_wave(const Chip& chip);
/// What a wave is given if it asks for that many.
std::uint32_t allocated_vgprs(const ShaderLimits& chip, std::uint32_t vgprs, std::uint32_t wave_size);
std::uint32_t allocated_sgprs(const ShaderLimits& chip, std::uint32_t sgprs);

/// The chip or, where only the generation is known, each of its chips that has such a queue.
std::vector<const Chip*> possible_chips(Gpu gpu, Queue queue);

/// Empty if a resource that matters is not known.
std::optional<Occupancy> occupancy_on(const ShaderLimits& chip, Stage stage,
                                      const ShaderResources& resources);

}  // namespace pm4
