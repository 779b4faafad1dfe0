#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <pm4/gpu.hpp>
#include <pm4/header.hpp>
#include <pm4/packet_spec.hpp>
#include <pm4/units.hpp>

namespace pm4 {

/// Dwords that someone else owns. Some dumps leave dwords out, so each may be marked as unknown.
struct DwordView {
  std::span<const std::uint32_t> dwords;
  /// One byte per dword, non-zero where its value is not known. Null if all are known.
  const std::uint8_t* unknown = nullptr;

  constexpr std::size_t size() const { return dwords.size(); }
  constexpr bool is_known(std::size_t index) const { return unknown == nullptr || unknown[index] == 0; }
  constexpr DwordView slice(std::size_t first, std::size_t count) const {
    return {dwords.subspan(first, count), unknown == nullptr ? nullptr : unknown + first};
  }
};

/// What is wrong with the framing of a packet.
enum class Damage : std::uint8_t {
  None,
  UnknownOpcode,  ///< Well framed, but no source names the opcode.
  WrongLength,    ///< The header claims a length that the opcode cannot have.
  Truncated,      ///< The header claims more dwords than are left.
  BadHeader,      ///< No packet starts here. The view covers all up to the next plausible one.
  Gap,            ///< The input leaves these dwords out.
};

struct FieldValue {
  const spec::Field& field;
  std::uint64_t value;  ///< Zero if it is not known.
  std::size_t dword;    ///< Where in the packet the field starts.
  bool is_known;
};

struct RegisterWrite {
  RegisterOffset offset;
  std::uint32_t value;  ///< Zero if it is not known.
  std::size_t dword;    ///< Where in the packet the value is.
  bool is_known;
};

/// A view of one packet, or of one damaged stretch, in a stream. It copies nothing and decodes on request.
/// Its length always says where the next one starts, and differs from the header's only under damage.
class Packet {
 public:
  /// An empty placeholder.
  Packet();
  Packet(DwordView dwords, Dwords offset, Target target, const spec::Layout& layout,
         spec::Availability availability, Damage damage)
      : view_(dwords),
        offset_(offset),
        layout_(&layout),
        target_(target),
        availability_(availability),
        damage_(damage) {}

  PacketKind kind() const { return layout_->kind; }
  std::string_view name() const { return layout_->name; }
  Category category() const { return layout_->category; }
  const spec::Layout& layout() const { return *layout_; }
  Target target() const { return target_; }
  /// Whether the target has this packet. If not, the fields are those of another queue or generation.
  spec::Availability availability() const { return availability_; }
  Damage damage() const { return damage_; }

  /// From the start of the stream.
  Dwords offset() const { return offset_; }
  /// The header and the body.
  std::span<const std::uint32_t> dwords() const { return view_.dwords; }
  DwordView view() const { return view_; }
  std::size_t size() const { return view_.size(); }
  Header header() const { return {view_.dwords[0]}; }
  /// Set for a type-3 packet only.
  std::optional<std::uint8_t> opcode() const {
    if (damage_ == Damage::BadHeader || damage_ == Damage::Gap || header().type() != 3) return std::nullopt;
    return header().opcode();
  }

  /// Whether the packet is long enough to have the field, and its selectors pick this variant.
  bool has(const spec::Field& field, std::size_t base = 0) const {
    return base + field.low.dword < size() && base + field.high.dword < size() &&
           holds(field.when[0], base) && holds(field.when[1], base);
  }
  /// The variant of a field that applies, or null.
  const spec::Field* find(FieldId id) const {
    for (std::uint8_t i = layout_->field_index[static_cast<std::size_t>(id)]; i != spec::kNoField;) {
      const spec::Field& field = layout_->fields[i];
      if (has(field)) return &field;
      i = field.next_variant;
    }
    return nullptr;
  }
  /// A field's value as a number, an enum or an Address. Empty if it does not apply or is not known.
  template <class T = std::uint64_t>
  std::optional<T> field(FieldId id) const {
    const spec::Field* found = find(id);
    if (found == nullptr) return std::nullopt;
    const FieldValue result = read(*found);
    return result.is_known ? std::optional<T>{static_cast<T>(result.value)} : std::nullopt;
  }
  /// Whether a field applies, is known and is not zero.
  bool is_set(FieldId id) const { return field(id).value_or(0) != 0; }

  /// Reads a field that the packet has(). `base` is the first dword of its record, for a record field.
  FieldValue read(const spec::Field& field, std::size_t base = 0) const {
    const std::size_t low = base + field.low.dword;
    const std::size_t high = field.high.width == 0 ? low : base + field.high.dword;
    if (!view_.is_known(low) || !view_.is_known(high)) return {field, 0, low, false};
    const std::uint64_t upper = field.high.extract(view_.dwords[high]);
    return {field, (field.low.extract(view_.dwords[low]) | upper << field.low.width) << field.scale, low,
            true};
  }

  /// Calls visit(FieldValue) for each field that applies, in order, those of repeated records included.
  template <class Visit>
  void for_each_field(Visit&& visit) const {
    for (const spec::Field& field : layout_->fields) {
      if (has(field)) visit(read(field));
    }
    if (layout_->tail != spec::Tail::Records) return;
    for (std::size_t base = layout_->tail_start; base < size(); base += layout_->tail_stride) {
      for (const spec::Field& field : layout_->record_fields) {
        if (has(field, base)) visit(read(field, base));
      }
    }
  }

  /// Calls visit(RegisterWrite) for each value that the packet itself carries to a register: the SET_*
  /// family, type 0, and WRITE_DATA to registers. A write to an unknown offset is left out.
  template <class Visit>
  void for_each_register_write(Visit&& visit) const {
    const auto write = [&](RegisterOffset offset, std::size_t at) {
      const bool known = view_.is_known(at);
      visit(RegisterWrite{offset, known ? view_.dwords[at] : 0, at, known});
    };
    const RegisterOffset base = layout_->register_base;
    const std::size_t start = layout_->tail_start;
    if (layout_->tail == spec::Tail::RegisterPairs) {
      for (std::size_t at = start; at + 1 < size(); at += 2) {
        if (view_.is_known(at)) write(base + (view_.dwords[at] & 0xffff), at + 1);
      }
    } else if (layout_->tail == spec::Tail::PackedRegisterPairs) {
      for (std::size_t at = start; at + 1 < size(); at += 3) {
        if (!view_.is_known(at)) continue;
        write(base + (view_.dwords[at] & 0xffff), at + 1);
        if (at + 2 < size()) write(base + (view_.dwords[at] >> 16), at + 2);
      }
    } else if (layout_->tail == spec::Tail::RegisterRun || kind() == PacketKind::WriteData) {
      const std::optional<Run> run = register_run();
      for (std::size_t at = start; run && at < size(); ++at) {
        write(run->first + static_cast<std::uint32_t>(at - start) * run->step, at);
      }
    }
  }

  /// The bits of a dword that are set although no field that applies covers them.
  std::uint32_t reserved_bits(std::size_t dword) const;

 private:
  struct Run {
    RegisterOffset first;
    std::uint32_t step;
  };

  std::optional<Run> register_run() const;

  bool holds(const spec::Condition& condition, std::size_t base) const {
    if (condition.selector.width == 0) return true;
    const std::size_t at = base + condition.selector.dword;
    return at < size() && view_.is_known(at) &&
           (condition.values >> condition.selector.extract(view_.dwords[at]) & 1) != 0;
  }

  DwordView view_;
  Dwords offset_;
  const spec::Layout* layout_;
  Target target_;
  spec::Availability availability_;
  Damage damage_;
};

}  // namespace pm4
