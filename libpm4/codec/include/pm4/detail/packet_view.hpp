#pragma once

// Not API. The side of a Packet that works with the tables' encoding.

#include <cstddef>
#include <cstdint>
#include <span>

#include <pm4/packet_spec.hpp>

namespace pm4 {

struct FieldValue;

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

namespace detail {

class PacketView {
 public:
  DwordView view() const { return view_; }

  /// Whether the packet is long enough to have the field, and its selectors pick this variant.
  bool has(const spec::Field& field, std::size_t base = 0) const {
    return base + field.low.dword < view_.size() && base + field.high.dword < view_.size() &&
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
  /// Reads a field that the packet has(). `base` is the first dword of its record, for a record field.
  inline FieldValue read(const spec::Field& field, std::size_t base = 0) const;

 protected:
  PacketView(DwordView dwords, const spec::Layout& layout) : view_(dwords), layout_(&layout) {}

  DwordView view_;
  const spec::Layout* layout_;

 private:
  bool holds(const spec::Condition& condition, std::size_t base) const {
    if (condition.selector.width == 0) return true;
    const std::size_t at = base + condition.selector.dword;
    return at < view_.size() && view_.is_known(at) &&
           (condition.values >> condition.selector.extract(view_.dwords[at]) & 1) != 0;
  }
};

}  // namespace detail
}  // namespace pm4
