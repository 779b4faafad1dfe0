#pragma once

// The registers of each hardware stage, resolved once for a generation. Capture uses them too.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <pm4/register_spec.hpp>
#include <pm4/units.hpp>

namespace pm4 {

/// A hardware stage. From GFX9, Ls is part of Hs and Es of Gs. With NGG, Gs does the work of Vs too.
enum class Stage : std::uint8_t { Ls, Hs, Es, Gs, Vs, Ps, Cs };
inline constexpr std::size_t kStageCount = 7;
/// "LS", "HS" and so on.
std::string_view name_of(Stage stage);

/// A field of a register. It is false where the generation has none.
struct StageField {
  RegisterOffset offset;
  std::uint32_t mask = 0;

  explicit operator bool() const { return mask != 0; }
};

/// Without a field's name, all of the register.
StageField find_stage_field(RegisterTable table, std::string_view name, std::string_view field_name = {});

struct StageRegisters {
  StageField address_low;  ///< False if the generation lacks the stage.
  StageField address_high;
  StageField vgprs;
  StageField sgprs;
  StageField wgp_mode;
  StageField scratch_enable;
  StageField scratch_size;
  StageField user_sgprs;
  StageField user_sgprs_high;
  StageField lds_size;
  StageField wave32;
  StageField interpolants;
  StageField enable;
  RegisterOffset user_data;
  std::uint32_t user_data_count = 0;
  std::uint32_t first_user_sgpr = 0;

  bool holds_user_data(RegisterOffset offset) const {
    return offset.dword - user_data.dword < user_data_count;
  }
};

struct ShaderRegisters {
  std::array<StageRegisters, kStageCount> stages;
  StageField ngg_enable;
  std::array<StageField, 3> threads;
  std::array<StageField, 3> partial_threads;
  std::array<StageField, 3> start;

  const StageRegisters& operator[](Stage stage) const { return stages[static_cast<std::size_t>(stage)]; }
};

const ShaderRegisters& shader_registers(Generation generation);

/// Null if the register has no field of that name.
const spec::RegisterField* find_field(const spec::Register& of, std::string_view name);

/// The registers hold a program's address divided by this.
inline constexpr std::uint32_t kCodeAlignment = 256;
constexpr Address code_address(std::uint32_t low, std::uint32_t high) {
  return Address{(std::uint64_t{high} << 32 | low) * kCodeAlignment};
}

}  // namespace pm4
