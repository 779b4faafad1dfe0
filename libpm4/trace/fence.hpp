#pragma once

// The two fences that the kernel writes to a ring after a job's IBs.

#include <cstdint>
#include <optional>

#include <pm4/packet.hpp>
#include <pm4/packet_enums.hpp>

namespace pm4 {

/// The ring's own sequence number, as dmesg and amdgpu_fence_info count: 32 bits and an interrupt.
/// The dummy that GFX7 and GFX8 put before it raises none.
inline std::optional<std::uint32_t> kernel_fence_of(const Packet& packet) {
  if (packet.damage() != Damage::None || packet.field<DataSel>(FieldId::DataSel) != DataSel::Send32BitLow ||
      packet.field<IntSel>(FieldId::IntSel) != IntSel::SendInterruptAfterWriteConfirm) {
    return std::nullopt;
  }
  return packet.field<std::uint32_t>(FieldId::Data);
}

/// The number that the CS ioctl returned to the process: 64 bits and no interrupt.
inline std::optional<std::uint64_t> user_fence_of(const Packet& packet) {
  if (packet.damage() != Damage::None || packet.field<DataSel>(FieldId::DataSel) != DataSel::Send64BitData ||
      packet.field<IntSel>(FieldId::IntSel) != IntSel::None) {
    return std::nullopt;
  }
  return packet.field(FieldId::Data);
}

}  // namespace pm4
