#include "cp/isa/lifter.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace pm4::isa {
namespace {

/// The most registers that an instruction may write when it is not known which: an array, or a matrix.
constexpr unsigned kLargestResult = 32;

bool is_comparison(Action action) { return action >= Action::Eq && action <= Action::OtherCompare; }

}  // namespace

NodeId Lifter::read(Operand operand, unsigned dwords, std::uint32_t literal) {
  for (unsigned i = operand; !is_moving_ && operand != kNull && i < kSgprCount && i < operand + dwords; ++i) {
    const Node& held = nodes_[registers_.slots[i]];
    if (held.op == Op::Sgpr) program_.summary.initial_sgprs.set(held.value);
  }
  return registers_.read(operand, dwords, literal);
}

NodeId Lifter::half_of(const Instruction& instruction, std::size_t source, NodeId whole) {
  constexpr Operand kOne = 242;
  const Operand operand = instruction.sources[source];
  if (operand < kInlineFloats || operand >= kScc) return bit_field(nodes_, whole, 0, 16, false);
  // What an integer instruction makes of a float constant differs between chips.
  const bool is_one = instruction.action() == Action::Class && source == 0 && operand >> 1 == kOne >> 1;
  return is_one ? nodes_.constant(operand == kOne ? 0x3c00 : 0xbc00) : nodes_.uniform();
}

Sources Lifter::read_sources(const Instruction& instruction) {
  Sources sources{kZero, kZero, kZero};
  if (instruction.opcode == nullptr) return sources;
  const Opcode& opcode = *instruction.opcode;
  is_moving_ = opcode.action == Action::Move || opcode.action == Action::WriteLane;
  for (std::size_t i = 0; i < opcode.sources(); ++i) {
    NodeId& source = sources[i] = read(instruction.sources[i], dwords(opcode.source(i)), instruction.literal);
    if (const unsigned select = i < 2 ? instruction.selects[i] : Instruction::kWholeDword; (select & 7) < 6) {
      const bool is_word = (select & 4) != 0;
      source = bit_field(nodes_, source, (select & 3) * (is_word ? 16 : 8), is_word ? 16 : 8, select >= 8);
    }
    if (opcode.source(i) == 'h') source = half_of(instruction, i, source);
    if ((instruction.negated >> i & 1) != 0)
      source = nodes_.apply(Op::Xor, source, nodes_.constant(opcode.source(i) == 'h' ? 0x8000 : 0x80000000));
  }
  if (instruction.crosses_lanes) sources[0] = kData;
  if (opcode.has(Opcode::kAccumulates) && opcode.action != Action::WriteLane && opcode.sources() < 3)
    sources[opcode.sources()] = read(instruction.result, dwords(opcode.result()));
  if (opcode.has(Opcode::kExec) && !instruction.is_vector_alu())
    sources[1] = read(kExec, dwords(opcode.result()));
  if (opcode.has(Opcode::kReversed)) std::swap(sources[0], sources[1]);
  is_moving_ = false;
  return sources;
}

void Lifter::note_exec(const Instruction& instruction, NodeId before, NodeId source) {
  const NodeId after = registers_.exec();
  // Operations across a wave turn all lanes on, and then pick some, with no branch in the source.
  if (instruction.action() == Action::Or && instruction.opcode->has(Opcode::kSaves) &&
      nodes_.constant_of(source))
    before_whole_wave_ = before;
  if (before_whole_wave_) {
    if (after == before_whole_wave_) before_whole_wave_.reset();
  } else if (instruction.result == kExec + 1 && !choices.empty() && choices.back().condition == before) {
    choices.back().condition = after;                // The second half of one mask.
  } else if (instruction.action() != Action::Xor) {  // With which LLVM starts an `else`.
    choices.push_back({instruction.at, block_, false, before, after});
  }
}

NodeId Lifter::lift(std::uint32_t block, std::span<const Instruction> instructions) {
  block_ = block;
  before_whole_wave_.reset();
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    const Instruction& instruction = instructions[i];
    const NodeId before = registers_.exec();
    const Sources sources = read_sources(instruction);
    if (i + 1 < instructions.size() && instructions[i + 1].at == instruction.at) {
      ++i;
      execute(instructions[i], read_sources(instructions[i]));
    }
    execute(instruction, sources);
    if (registers_.exec() != before) note_exec(instruction, before, sources[0]);
  }
  return instructions.empty() ? kZero : jump_condition(instructions.back());
}

NodeId Lifter::jump_condition(const Instruction& instruction) {
  const auto mask_is = [&](Relation relation, Operand mask) {
    return nodes_.compare(relation, read(mask, dwords('m')), kZero, program_.wave_size == 64);
  };
  const auto chosen = [&](NodeId condition) {
    choices.push_back({instruction.at, block_, true, registers_.exec(), condition});
    return condition;
  };
  switch (instruction.action()) {
    case Action::Branch: return nodes_.constant(1);
    case Action::IfScc0: return chosen(nodes_.apply(Op::Xor, registers_.scc(), nodes_.constant(1)));
    case Action::IfScc1: return chosen(registers_.scc());
    case Action::IfVccZero: return chosen(mask_is(Relation::Eq, kVcc));
    case Action::IfVccNotZero: return chosen(mask_is(Relation::Ne, kVcc));
    case Action::IfExecZero: return mask_is(Relation::Eq, kExec);
    case Action::IfExecNotZero: return mask_is(Relation::Ne, kExec);
    case Action::IfOther: return nodes_.uniform();
    default: return kZero;
  }
}

void Lifter::execute(const Instruction& instruction, const Sources& sources) {
  if (instruction.opcode == nullptr) {
    if (!instruction.is_vector_alu() && instruction.format != Format::Ds) return;
    registers_.write(instruction.result, kData, instruction.format == Format::Vop3p ? kLargestResult : 2);
    program_.arithmetic.push_back({nullptr, block_, registers_.exec()});
    return;
  }
  const Opcode& opcode = *instruction.opcode;
  if (instruction.space != Space::None) return access(instruction);
  switch (opcode.action) {
    case Action::None: return;
    case Action::MoveRelative: return registers_.write(instruction.result, kData, kLargestResult);
    case Action::IndexMode: return registers_.write(kVgpr0, kData, 256);
    case Action::GetPc: {
      const std::uint64_t next = to_bytes(Dwords{instruction.at + 1}).count;
      return registers_.write(instruction.result,
                              nodes_.add({.op = Op::Pc, .is_wide = true, .is_uniform = true, .value = next}),
                              2);
    }
    case Action::SetPc:
    case Action::Call: return hand_over(instruction, sources[0]);
    default:
      return instruction.format <= Format::Sopp ? run_scalar(instruction, sources)
                                                : run_vector(instruction, sources);
  }
}

void Lifter::hand_over(const Instruction& instruction, NodeId target) {
  program_.summary.jumps = true;
  if (instruction.action() == Action::SetPc) {
    Handover& handover = program_.handovers.emplace_back(Handover{target});
    std::ranges::copy(std::span{registers_.slots}.first(kVcc), handover.sgprs.begin());
    return;
  }
  program_.calls = true;
  registers_.write(0, kData, kNull);
  registers_.write(kVgpr0, kData, 256);
  registers_.scc() = nodes_.uniform();
}

/// Also sets the carry.
NodeId Lifter::with_carry(const Instruction& instruction, const Sources& sources) {
  const Action action = instruction.action();
  const bool is_vector = instruction.is_vector_alu();
  const bool adds = action == Action::Add || action == Action::AddCarry;
  const Op op = adds ? Op::Add : Op::Sub;
  NodeId result = nodes_.apply(op, sources[0], sources[1]);
  const auto is_below = [&](NodeId a, NodeId b) {
    if (!is_vector) return nodes_.compare(Relation::LtU, a, b);
    return nodes_.add({.op = Op::Test,
                       .relation = Relation::LtU,
                       .is_uniform = true,
                       .a = a,
                       .b = b,
                       .c = registers_.exec()});
  };
  NodeId carry = kZero;
  if (action == Action::Add || action == Action::Sub) {
    if (sources[1] != kZero) carry = adds ? is_below(result, sources[0]) : is_below(sources[0], sources[1]);
  } else {
    result = nodes_.apply(op, result,
                          is_vector ? nodes_.blend(sources[2], nodes_.constant(1), kZero) : registers_.scc());
    carry = nodes_.uniform();
  }
  if (is_vector) {
    registers_.write(instruction.mask_result, carry, dwords('m'));
  } else {
    registers_.scc() = carry;
  }
  return result;
}

void Lifter::run_scalar(const Instruction& instruction, const Sources& sources) {
  const Opcode& opcode = *instruction.opcode;
  const Action action = opcode.action;
  const bool is_wide = opcode.result() == '2';
  if (is_comparison(action)) {
    const Node node = comparison(nodes_, opcode, sources);
    registers_.scc() = nodes_.compare(node.relation, node.a, node.b, node.is_wide);
    return;
  }
  if (opcode.result() == '0' && !opcode.has(Opcode::kScc)) return;
  NodeId result = kData;
  if (opcode.has(Opcode::kCarry)) {
    result = with_carry(instruction, sources);
  } else if (action == Action::Select || action == Action::MoveIf) {
    result = nodes_.select(registers_.scc(), sources[0], sources[1], is_wide);
  } else {
    result = alu_result(nodes_, opcode, true, sources).value_or(kData);
  }
  if (opcode.has(Opcode::kScc)) {
    const bool tells_zero = action == Action::Move || (action >= Action::Shl && action <= Action::Xnor) ||
                            action == Action::BfeU || action == Action::BfeI;
    registers_.scc() = tells_zero && result != kData ? nodes_.compare(Relation::Ne, result, kZero, is_wide)
                                                     : nodes_.uniform();
  }
  registers_.write(instruction.result, opcode.has(Opcode::kSaves) ? sources[1] : result,
                   dwords(opcode.result()));
  if (opcode.has(Opcode::kExec)) registers_.write(kExec, result, dwords(opcode.result()));
}

bool Lifter::move_between_lanes(const Instruction& instruction, const Sources& sources) {
  const bool is_uniform = nodes_[sources[0]].is_uniform;
  switch (instruction.action()) {
    case Action::WriteLane:
      registers_.forget(instruction.result);
      if (NodeId* lane = registers_.lane(instruction.result, instruction.sources[1])) *lane = sources[0];
      return true;
    case Action::ReadLane: {
      const NodeId* lane = registers_.lane(instruction.sources[0], instruction.sources[1]);
      registers_.write(instruction.result, lane != nullptr ? *lane : kData);
      return true;
    }
    case Action::FirstLane:
      registers_.write(
          instruction.result,
          is_uniform
              ? sources[0]
              : nodes_.add(
                    {.op = Op::FirstLane, .is_uniform = true, .a = sources[0], .c = registers_.exec()}));
      return true;
    case Action::Swap: {
      const bool is_whole = instruction.opcode->result() != 'h';
      const NodeId old = read(instruction.result);
      registers_.write(instruction.result, is_whole ? sources[0] : kData);
      if (instruction.sources[0] >= kVgpr0) registers_.write(instruction.sources[0], is_whole ? old : kData);
      return true;
    }
    default: return false;
  }
}

NodeId Lifter::vector_result(const Instruction& instruction, const Sources& sources) {
  const Opcode& opcode = *instruction.opcode;
  const Action action = opcode.action;
  const bool is_plain = !instruction.is_modified && !instruction.crosses_lanes;
  if (opcode.has(Opcode::kCarry)) {
    if (is_plain && action >= Action::Add && action <= Action::SubBorrow)
      return with_carry(instruction, sources);
    registers_.write(instruction.mask_result, kData, dwords('m'));
  }
  if (is_plain) {
    if (action == Action::Select) return nodes_.blend(sources[2], sources[1], sources[0]);
    if (action == Action::CountLow || action == Action::CountHigh) {
      const Op op = action == Action::CountLow ? Op::CountLow : Op::CountHigh;
      return nodes_.apply(Op::Add, nodes_.add({.op = op, .a = sources[0]}), sources[1]);
    }
    if (const auto result = alu_result(nodes_, opcode, false, sources)) return *result;
  }
  const bool is_function = action != Action::CrossLane && action != Action::Matrix &&
                           action != Action::Select && dwords(opcode.result()) <= 2;
  const auto is_uniform = [this](NodeId id) { return nodes_[id].is_uniform; };
  return is_function && opcode.sources() != 0 && std::ranges::all_of(sources, is_uniform) ? nodes_.uniform()
                                                                                          : kData;
}

void Lifter::run_vector(const Instruction& instruction, const Sources& sources) {
  const Opcode& opcode = *instruction.opcode;
  if (move_between_lanes(instruction, sources)) return;
  if (is_comparison(opcode.action)) {
    Node node = comparison(nodes_, opcode, sources);
    node.op = Op::Test;
    node.c = registers_.exec();
    if (instruction.is_modified) node.relation = Relation::Other;
    const NodeId mask = nodes_.add(node);
    const bool sets_exec = opcode.has(Opcode::kExec);
    if (!sets_exec || generation_ < Generation::Gfx10)
      registers_.write(instruction.result, mask, dwords('m'));
    if (sets_exec) registers_.write(kExec, mask, dwords('m'));
    return;
  }
  NodeId result = vector_result(instruction, sources);
  // ACO moves 64 bits with a shift by nothing.
  const bool only_moves = opcode.action == Action::Shr && sources[1] == kZero;
  if ((opcode.count != 0 && !only_moves) || opcode.action == Action::Matrix)
    program_.arithmetic.push_back({&opcode, block_, registers_.exec(), result});
  if (opcode.result() == 'h' && result != kData) {
    // GFX8 and GFX9 clear the other half, but for some instructions with three sources.
    const NodeId other = generation_ >= Generation::Gfx10 ? read(instruction.result)
                         : opcode.sources() == 3          ? kData
                                                          : kZero;
    result = nodes_.apply(Op::Or, bit_field(nodes_, result, 0, 16, false),
                          nodes_.apply(Op::And, other, nodes_.constant(0xffff0000)));
  }
  registers_.write(instruction.result, result, dwords(opcode.result()));
}

void Lifter::access(const Instruction& instruction) {
  const Opcode& opcode = *instruction.opcode;
  const auto index = static_cast<NodeId>(program_.sites.size());
  if (opcode.action >= Action::Load) {
    Site site{instruction, block_, registers_.exec()};
    if (instruction.resource_dwords == 2) {
      site.pointer = read(instruction.resource, 2);
    } else {
      for (unsigned i = 0; i < instruction.resource_dwords; ++i)
        site.descriptor[i] = read(static_cast<Operand>(instruction.resource + i));
    }
    if (instruction.address != kNull) site.pointer = read(instruction.address, 2);
    site.index = read(instruction.index);
    site.offset = opcode.has(Opcode::kAddsLane) ? kData : read(instruction.offset);
    site.scalar_offset = read(instruction.scalar_offset);
    program_.sites.push_back(std::move(site));
  }
  if (instruction.format != Format::Smem || opcode.action != Action::Load || opcode.has(Opcode::kSigned))
    return registers_.write(instruction.result, kData, instruction.result_dwords);
  for (unsigned i = 0; i < instruction.result_dwords && instruction.result + i < kSgprCount; ++i) {
    registers_.write(static_cast<Operand>(instruction.result + i),
                     nodes_.add({.op = Op::Load, .is_uniform = true, .a = index, .value = i}));
  }
}

}  // namespace pm4::isa
