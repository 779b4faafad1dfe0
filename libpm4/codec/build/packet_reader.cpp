#include <pm4/detail/packet_reader.hpp>

namespace pm4::detail {

void PacketReader::field(FieldId id, RawValue& value) const {
  const spec::Field* found = nullptr;
  if (base == 0) {
    found = packet.find(id);
  } else {
    for (const spec::Field& each : packet.layout().record_fields) {
      if (each.id == id && packet.has(each, base)) found = &each;
    }
  }
  if (found == nullptr) return;
  const FieldValue read = packet.read(*found, base);
  if (read.is_known) value = {read.value + found->register_base.dword, Presence::Given};
}

void PacketReader::data(std::vector<std::uint32_t>& tail) const {
  const spec::Tail kind = packet.layout().tail;
  if (kind == spec::Tail::Data || kind == spec::Tail::RegisterRun)
    tail.assign(packet.tail().begin(), packet.tail().end());
}

void PacketReader::registers(std::vector<RegisterSetting>& tail) const {
  packet.for_each_register_write(
      [&](const RegisterWrite& write) { tail.push_back({write.offset, write.value}); });
}

}  // namespace pm4::detail
