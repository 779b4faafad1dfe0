#pragma once

// What each opcode of GFX6 to GFX12 does, as far as addresses and control flow need it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <pm4/gpu.hpp>

namespace pm4::isa {

/// The formats of the chapter "Microcode Formats" in AMD's ISA guides. Vop3 numbers the opcodes of Vopc, Vop2
/// and Vop1 too, and Flat those of the global and scratch instructions.
enum class Format : std::uint8_t {
  // clang-format off
  Sop1, Sop2, Sopk, Sopc, Sopp, Smem, Vop3, Vop3p, Vopd, Vinterp, Ds, Mubuf, Mtbuf, Mimg, Flat, Vintrp, Export,
  // clang-format on
};

enum class Action : std::uint8_t {
  // clang-format off
  None,
  Other,      ///< Some function of its sources.
  CrossLane,  ///< Its result does not follow from the lane's own sources.
  Matrix,
  Move, Add, Sub, AddCarry, SubBorrow, Mul, MulHiU, MulHiI, Mul24U, Mul24I, MulWideU, MulWideI,
  Shl, Shr, Sar, And, Or, Xor, Not, AndNot, OrNot, NotAnd, NotOr, Nand, Nor, Xnor, MinU, MaxU, MinI, MaxI,
  BfeU, BfeI, Bfm, Bfi, AlignBit, ShlAdd, AddShl, ShlOr, AndOr, Or3, Add3, Xor3, XorAdd, Med3U, Med3I, Abs,
  Min3U, Min3I, Max3U, Max3I, MaxMinU, MaxMinI, MinMaxU, MinMaxI, Reverse,
  ScaledAdd, Select, MoveIf, BitSet0, BitSet1, Sext8, Sext16, PackLL, PackLH, PackHL, PackHH,
  ToFloat, Reciprocal, MulFloat, ToUnsigned,  // Compilers divide integers with these.
  Eq, Ne, LtU, LeU, GtU, GeU, LtI, LeI, GtI, GeI, BitIs0, BitIs1, Class, OtherCompare,
  CountLow, CountHigh, ReadLane, WriteLane, FirstLane, Swap, MoveRelative, IndexMode, GetPc,
  Branch, IfScc0, IfScc1, IfVccZero, IfVccNotZero, IfExecZero, IfExecNotZero, IfOther, SetPc, Call, End,
  Load, Store, Atomic, Sample, Intersect,
  // clang-format on
};

struct Opcode {
  static constexpr std::uint16_t kScc = 1 << 0;    ///< It writes SCC.
  static constexpr std::uint16_t kCarry = 1 << 1;  ///< It also gives a carry, in SCC or a lane mask.
  static constexpr std::uint16_t kReversed = 1 << 2;
  static constexpr std::uint16_t kAccumulates = 1 << 3;  ///< The old result is its last source.
  static constexpr std::uint16_t kLiteral = 1 << 4;      ///< A dword always follows it.
  static constexpr std::uint16_t kExec = 1 << 5;         ///< EXEC gets the result.
  static constexpr std::uint16_t kSaves = 1 << 6;        ///< The destination gets the old EXEC.
  static constexpr std::uint16_t kUnsigned = 1 << 7;     ///< Its 16-bit constant is.
  static constexpr std::uint16_t kDouble = 1 << 8;
  static constexpr std::uint16_t kBuffer = 1 << 9;      ///< A scalar access through a descriptor.
  static constexpr std::uint16_t kScratch = 1 << 10;    ///< One to scratch.
  static constexpr std::uint16_t kFormatted = 1 << 11;  ///< A format gives its bytes.
  static constexpr std::uint16_t kTwice = 1 << 12;      ///< At two offsets, which count elements.
  static constexpr std::uint16_t kTimes64 = 1 << 13;
  static constexpr std::uint16_t kAddsLane = 1 << 14;  ///< It has no address register.
  static constexpr std::uint16_t kSigned = 1 << 15;

  std::array<std::int16_t, 5> codes{};  ///< On GFX6 and 7, GFX8 and 9, GFX10, GFX11 and GFX12, or -1.
  Action action = Action::None;
  /// The result, '=' and each source: a number of dwords, 'g' for 16 of them, 'h' for 16 bits, 'm' for a lane
  /// mask, or 's' for an SGPR that a vector instruction writes.
  std::string_view shape = "0=";
  /// The operations of one lane or, for an access, its bytes. For ScaledAdd it is the shift.
  std::uint8_t count = 0;
  std::uint16_t flags = 0;

  bool has(std::uint16_t flag) const { return (flags & flag) != 0; }
  char result() const { return shape[0]; }
  std::size_t sources() const { return shape.size() - 2; }
  char source(std::size_t index) const { return shape[2 + index]; }
};

/// Null if the chip is not known to have it.
const Opcode* find_opcode(Gpu gpu, Format format, std::uint32_t code);

/// Where the opcodes of the short vector formats start among those of Format::Vop3.
inline constexpr std::uint32_t kFirstVop2 = 0x100;
constexpr bool is_gcn3(Generation generation) {
  return generation >= Generation::Gfx8 && generation < Generation::Gfx10;
}
constexpr std::uint32_t first_vop1(Generation generation) { return is_gcn3(generation) ? 0x140 : 0x180; }

}  // namespace pm4::isa
