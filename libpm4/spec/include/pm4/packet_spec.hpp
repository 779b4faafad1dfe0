#pragma once

// The packet tables. They are generated from libpm4/spec/packets; docs/spec.md gives that format.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include <pm4/enum_spec.hpp>
#include <pm4/gpu.hpp>
#include <pm4/packet_ids.hpp>
#include <pm4/units.hpp>

namespace pm4 {

/// What a packet is for.
enum class Category : std::uint8_t {
  Padding,   ///< NOP and filler.
  Register,  ///< Sets or loads registers.
  State,     ///< Other state: index buffer, bases, context control.
  Draw,
  Dispatch,
  Sync,     ///< Events, waits, fences and cache actions.
  Memory,   ///< Copies, writes and atomics.
  Control,  ///< IBs, conditions and predication.
  Queue,    ///< Queue and process management, for the kernel.
  Other,
};

namespace spec {

/// Bits of one dword of a packet. The header is dword 0.
struct BitRange {
  std::uint8_t dword = 0;
  std::uint8_t shift = 0;
  std::uint8_t width = 0;

  constexpr std::uint32_t mask() const {
    return static_cast<std::uint32_t>(((std::uint64_t{1} << width) - 1) << shift);
  }
  constexpr std::uint32_t extract(std::uint32_t value) const { return (value & mask()) >> shift; }
};

/// Holds when the selector's value v has bit v set in `values`. A selector of width 0 always holds.
struct Condition {
  BitRange selector;  ///< At most 6 bits wide.
  std::uint64_t values = 0;
};

enum class FieldType : std::uint8_t {
  Count,     ///< A number that reads best in decimal.
  Bits,      ///< A mask or data that reads best in hex.
  Flag,      ///< One bit.
  Enum,      ///< See Field::values.
  Address,   ///< A GPU virtual address.
  Register,  ///< The register at Field::register_base plus the value.
};

/// What the GPU does with the memory that an address field names.
enum class Access : std::uint8_t { None, Read, Write, ReadWrite, Execute };

/// A field's value is (low | high << low.width) << scale, so an address comes out whole and in bytes.
struct Field {
  std::string_view name;     ///< AMD's lower-case name, without _lo and _hi.
  std::string_view meaning;  ///< A short phrase; may be empty.
  const Enum* values;
  std::array<Condition, 2> when;  ///< The field applies if both hold.
  RegisterOffset register_base;
  FieldId id;
  BitRange low;
  BitRange high;  ///< Width 0 for a field within one dword.
  std::uint8_t scale;
  FieldType type;
  Access access;
  bool is_part;               ///< Lies inside the nearest earlier field that is not a part, as gl2_wb does.
  bool is_optional;           ///< A valid packet may end before it.
  std::uint8_t next_variant;  ///< Index of the next field with the same id, or kNoField.
};
inline constexpr std::uint8_t kNoField = 0xff;

/// What repeats after the fixed fields.
enum class Tail : std::uint8_t {
  None,
  Data,                 ///< Opaque dwords.
  RegisterRun,          ///< Values for consecutive registers, from the reg_offset field.
  RegisterPairs,        ///< Offset, value.
  PackedRegisterPairs,  ///< Two 16-bit offsets, two values.
  Records,              ///< Layout::record_fields, over and over.
};

/// One packet as it is on some generations and queues.
struct Layout {
  std::string_view name;
  std::string_view meaning;              ///< One sentence.
  std::span<const Field> fields;         ///< By first dword and then bit, with parts after their parent.
  std::span<const Field> record_fields;  ///< Their dword numbers count from the start of a record.
  const std::uint8_t* field_index;       ///< By FieldId: the first field with that id, or kNoField.
  const Layout* alternative;             ///< Another packet with this opcode, told apart by its length.
  std::uint64_t lengths;                 ///< Without a tail: bit n is set if n dwords is a valid length.
  RegisterOffset register_base;          ///< What the offsets of a register tail count from.
  std::uint16_t min_dwords;              ///< With a tail: the shortest and longest valid length.
  std::uint16_t max_dwords;
  PacketKind kind;
  Category category;
  Tail tail;
  std::uint8_t tail_start;   ///< The dword at which the tail begins.
  std::uint8_t tail_stride;  ///< Dwords in each repeat.
  std::uint8_t opcode;
  bool is_described;  ///< False if only the name is known; the body is then a Data tail.

  /// Whether the packet can have this many dwords, header included.
  constexpr bool allows_length(std::size_t dwords) const {
    if (tail == Tail::None) return dwords < 64 && (lengths >> dwords & 1) != 0;
    return dwords >= min_dwords && dwords <= max_dwords &&
           (tail_stride == 1 || (dwords - tail_start) % tail_stride == 0);
  }
};

/// Whether a target accepts an opcode.
enum class Availability : std::uint8_t {
  Valid,
  Unverified,       ///< A header names it, but nothing shows whether this target accepts it.
  OtherQueue,       ///< The layout is that of this generation's other queue.
  OtherGeneration,  ///< The layout is that of the nearest generation that has the packet.
  Unknown,          ///< No source names the opcode.
};

struct Opcode {
  std::uint16_t layout;  ///< Index into layouts(); meaningless if the opcode is Unknown.
  Availability availability;
};

/// What each type-3 opcode means on a target.
std::span<const Opcode, 256> opcodes(Target target);
/// Every layout of every packet.
std::span<const Layout> layouts();
/// A packet's layout on a target, in constant time; null unless it is Valid or Unverified there.
const Layout* find_layout(Target target, PacketKind kind);

}  // namespace spec
}  // namespace pm4
