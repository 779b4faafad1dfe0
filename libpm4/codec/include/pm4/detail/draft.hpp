#pragma once

// Not API. A typed packet or register as plain data, for the code that is driven by the tables.

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <pm4/gpu.hpp>
#include <pm4/packet_ids.hpp>
#include <pm4/value.hpp>

namespace pm4::build_detail {

/// A register field holds the register's own offset, not one from the base of its space.
struct Assignment {
  FieldId id;
  std::uint64_t value;
};

struct Assignments : std::vector<Assignment> {
  void add(FieldId id, RawValue value) {
    if (value.is_given()) push_back({id, value.bits});
  }
};

/// The fields that were given, and at most one kind of tail.
struct Draft {
  PacketKind kind = PacketKind::Unknown;
  Assignments fields;
  std::vector<std::uint32_t> data;
  std::vector<RegisterSetting> registers;
  std::vector<Assignments> records;
};

/// Specialised for each typed packet in <pm4/packets.hpp>.
template <class Packet>
struct Builder;

template <class Packet>
Draft draft_of(const Packet& packet) {
  Draft draft;
  draft.kind = Packet::kKind;
  Builder<Packet>::describe(packet, draft);
  return draft;
}

/// A typed register is nothing but its members: the whole value, then each field.
template <class Register>
auto members_of(const Register& typed) {
  return std::bit_cast<std::array<RawValue, sizeof(Register) / sizeof(RawValue)>>(typed);
}

struct ResolvedRegister {
  RegisterSetting write;
  std::uint32_t given_bits;
};

/// Throws Error if the generation lacks the register, a field or a value, or if a value is too wide.
ResolvedRegister resolve_register(Generation generation, std::uint16_t id, std::span<const RawValue> members);
/// "COMPUTE_PGM_RSRC2 with USER_SGPR=2".
std::string describe_register(std::uint16_t id, std::span<const RawValue> members);

}  // namespace pm4::build_detail
