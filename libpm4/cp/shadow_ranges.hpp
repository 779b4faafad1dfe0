#pragma once

#include <cstddef>
#include <cstdint>

#include <pm4/packet.hpp>

namespace pm4 {

/// For each record of a packet that loads registers from their shadow, calls visit(first register, its offset
/// in the shadow, count).
template <class Visit>
void for_each_shadow_range(const Packet& packet, Visit&& visit) {
  const spec::Layout& layout = packet.layout();
  if (layout.record_fields.size() != 2) return;
  for (std::size_t base = layout.tail_start; base + 1 < packet.size(); base += layout.tail_stride) {
    const FieldValue start = packet.read(layout.record_fields[0], base);
    visit(start.field.register_base + static_cast<std::uint32_t>(start.value), Dwords{start.value},
          packet.read(layout.record_fields[1], base).value);
  }
}

}  // namespace pm4
