#pragma once

// Shader code as text. LLVM is loaded at the first call, which may be on any thread.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/shaders/shader.hpp"

namespace pm4 {

enum class InstructionClass : std::uint8_t {
  Vector,
  Scalar,
  VectorMemory,
  ScalarMemory,
  Lds,
  Branch,
  Matrix,
  Export,
  Wait,
  Unknown,  ///< A dword that LLVM does not decode.
};
inline constexpr std::size_t kInstructionClassCount = 10;
/// "vector", "scalar_memory" and so on.
std::string_view name_of(InstructionClass kind);

struct Instruction {
  Bytes offset;  ///< From the start of the shader.
  Dwords size;
  InstructionClass kind = InstructionClass::Unknown;
  std::string text;
  std::optional<Bytes> target;  ///< Of a branch.
};

struct Disassembly {
  enum class End : std::uint8_t {
    Program,
    Jump,  ///< It goes on at an address that is in registers, as a prolog does.
    Cut,   ///< The input holds no more of it.
  };

  /// Why there are no instructions, as a sentence for the user. Empty if there are.
  std::string problem;
  /// The chip is not known, so the instruction set is that of this one of its generation.
  std::string_view assumed_chip;
  std::vector<Instruction> instructions;
  std::array<std::uint32_t, kInstructionClassCount> mix{};  ///< By InstructionClass.
  Bytes size;
  End end = End::Cut;
};

/// "program", "jump" or "cut".
std::string_view name_of(Disassembly::End end);

Disassembly disassemble_shader(const Shader& shader);

}  // namespace pm4
