#pragma once

// Not API. Fills a typed packet from a decoded one.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <pm4/detail/draft.hpp>
#include <pm4/packet.hpp>

namespace pm4 {
namespace detail {

/// A visitor for Builder::visit().
struct PacketReader {
  const Packet& packet;
  std::size_t base = 0;  ///< The first dword of a record, or 0 for the fixed fields.

  void field(FieldId id, RawValue& value) const;
  void data(std::vector<std::uint32_t>& tail) const;
  void registers(std::vector<RegisterSetting>& tail) const;
  template <class Record, class Visit>
  void records(std::vector<Record>& tail, Visit visit) const {
    const spec::Layout& layout = packet.layout();
    if (layout.tail != spec::Tail::Records) return;
    for (std::size_t at = layout.tail_start; at < packet.size(); at += layout.tail_stride)
      visit(tail.emplace_back(), PacketReader{packet, at});
  }
};

}  // namespace detail

template <class Typed>
std::optional<Typed> Packet::as() const {
  std::optional<Typed> typed;
  if (kind() == Typed::kKind && damage() == Damage::None)
    detail::Builder<Typed>::visit(typed.emplace(), detail::PacketReader{*this});
  return typed;
}

}  // namespace pm4
