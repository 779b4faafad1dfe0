#pragma once

// Decodes the machine code of GFX6 to GFX12.

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "cp/isa/cache_policy.hpp"
#include "cp/isa/opcodes.hpp"

namespace pm4::isa {

/// An operand, numbered as GFX10 numbers the sources of a vector instruction.
using Operand = std::uint16_t;
inline constexpr Operand kVcc = 106;
inline constexpr Operand kTtmp0 = 108;
inline constexpr Operand kM0 = 124;
inline constexpr Operand kNull = 125;  ///< Reads as 0. Also what an instruction has for one that it lacks.
inline constexpr Operand kExec = 126;
inline constexpr Operand kSgprCount = 128;
inline constexpr Operand kInlineFloats = 240;
inline constexpr Operand kScc = 253;
inline constexpr Operand kLiteral = 255;
inline constexpr Operand kVgpr0 = 256;

enum class Space : std::uint8_t { None, Pointer, Buffer, Image, Scratch, Lds, Gds };

struct Instruction {
  static constexpr std::uint8_t kWholeDword = 6;

  const Opcode* opcode = nullptr;  ///< Null if it is not known.
  Format format = Format::Sopp;
  std::uint32_t at = 0;  ///< In dwords, as is the size.
  std::uint8_t size = 1;
  Operand result = kNull;
  Operand mask_result = kNull;  ///< Of a carry.
  std::array<Operand, 3> sources{kNull, kNull, kNull};
  std::uint32_t literal = 0;
  /// A branch's distance, an access's offset, an export's target or an attribute's number.
  std::int32_t immediate = 0;
  bool is_modified = false;    ///< It clamps, negates or picks a half, so its action does not say all.
  std::uint8_t negated = 0;    ///< A bit for each source of Action::Class or Action::Select.
  bool crosses_lanes = false;  ///< With DPP.
  bool is_done = false;        ///< Of an export.
  /// SDWA: a byte from 0, a word from 4, or the dword. 8 more extends the sign.
  std::array<std::uint8_t, 2> selects{kWholeDword, kWholeDword};

  // The rest is for accesses.
  Space space = Space::None;
  std::uint8_t result_dwords = 0;
  std::uint8_t resource_dwords = 0;
  Operand resource = kNull;  ///< The descriptor, or a pointer in SGPRs.
  Operand address = kNull;   ///< 64 bits in VGPRs.
  Operand index = kNull;
  Operand offset = kNull;
  Operand scalar_offset = kNull;
  std::uint8_t data_format = 0;  ///< Of a typed buffer instruction.
  CachePolicy policy;

  Action action() const { return opcode == nullptr ? Action::None : opcode->action; }
  bool is_vector_alu() const { return format >= Format::Vop3 && format <= Format::Vinterp; }
  bool is_branch() const { return action() >= Action::Branch && action() <= Action::IfOther; }
};

struct Decoded {
  Instruction first;
  std::optional<Instruction> second;  ///< Of a dual-issue pair. Both read before either writes.
};

/// Empty if no format starts so, or if the code ends within the instruction.
std::optional<Decoded> decode(std::span<const std::uint32_t> code, std::uint32_t at, Gpu gpu);

/// How many registers a letter of Opcode::shape stands for.
constexpr std::uint8_t dwords_of(char shape, std::uint32_t wave_size) {
  if (shape == 'm') return static_cast<std::uint8_t>(wave_size / 32);
  if (shape == 'g') return 16;
  return shape == 'h' || shape == 's' ? 1 : static_cast<std::uint8_t>(shape - '0');
}

}  // namespace pm4::isa
