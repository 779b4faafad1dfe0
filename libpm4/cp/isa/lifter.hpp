#pragma once

// Follows instructions through the registers of a wave, and adds what they do to a program.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cp/isa/alu.hpp"
#include "cp/isa/wave_registers.hpp"

namespace pm4::isa {

class Lifter {
 public:
  /// An instruction that takes lanes out of EXEC, or jumps on a condition.
  struct Choice {
    std::uint32_t at;
    std::uint32_t block;
    bool is_jump;
    NodeId exec;       ///< Before it.
    NodeId condition;  ///< EXEC after it, or what it jumps on.
  };

  Lifter(Program& program, NodeBuilder& nodes, WaveRegisters& registers, Generation generation)
      : program_(program), nodes_(nodes), registers_(registers), generation_(generation) {}

  /// Returns the node that says whether the block jumps.
  NodeId lift(std::uint32_t block, std::span<const Instruction> instructions);

  std::vector<Choice> choices;

 private:
  NodeId read(Operand operand, unsigned dwords = 1, std::uint32_t literal = 0);
  NodeId half_of(const Instruction& instruction, std::size_t source, NodeId whole);
  void note_exec(const Instruction& instruction, NodeId before, NodeId source);
  Sources read_sources(const Instruction& instruction);
  void execute(const Instruction& instruction, const Sources& sources);
  void run_scalar(const Instruction& instruction, const Sources& sources);
  void run_vector(const Instruction& instruction, const Sources& sources);
  NodeId vector_result(const Instruction& instruction, const Sources& sources);
  NodeId with_carry(const Instruction& instruction, const Sources& sources);
  bool move_between_lanes(const Instruction& instruction, const Sources& sources);
  void access(const Instruction& instruction);
  void hand_over(const Instruction& instruction, NodeId target);
  NodeId jump_condition(const Instruction& instruction);
  unsigned dwords(char shape) const { return dwords_of(shape, program_.wave_size); }

  Program& program_;
  NodeBuilder& nodes_;
  WaveRegisters& registers_;
  Generation generation_;
  std::uint32_t block_ = 0;
  std::optional<NodeId> before_whole_wave_;
  bool is_moving_ = false;  ///< What is read is only copied.
};

}  // namespace pm4::isa
