#pragma once

// What the user-data registers of a shader hold, and the descriptors that they lead to.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace pm4 {

struct Descriptor {
  enum class Kind : std::uint8_t { Buffer, Image, Sampler };

  Kind kind = Kind::Buffer;
  std::optional<Address> va;             ///< Where it is stored. Empty if it is in the registers themselves.
  std::optional<std::uint32_t> binding;  ///< Set if it was found through a set's layout.
  std::uint32_t element = 0;
  std::vector<std::uint32_t> words;  ///< See descriptor.hpp.
};
/// "buffer", "image" or "sampler".
std::string_view name_of(Descriptor::Kind kind);

/// One register.
struct UserData {
  enum class Role : std::uint8_t {
    Unknown,
    PushConstant,         ///< `index` is its offset in bytes.
    PushConstantPointer,  ///< To a copy of them in memory.
    DescriptorSet,        ///< A pointer. `index` is the set's number.
    DescriptorTable,      ///< A pointer to descriptors that no set is known to own.
    Descriptor,           ///< `index` counts its words.
    Pointer,              ///< `index` is 0 for the low half and 1 for the high one.
    Code,                 ///< A pointer to another part of the shader.
    GridSize,             ///< `index` is the axis.
    CommandProcessor,     ///< The draw or dispatch packet has it filled in.
  };

  RegisterOffset offset;
  std::uint32_t sgpr = 0;  ///< Where the shader finds it.
  std::optional<std::uint32_t> value;
  std::optional<PacketId> writer;
  Role role = Role::Unknown;
  std::uint32_t index = 0;
  Evidence evidence = Evidence::Inferred;  ///< Of the role.
  /// What the role rests on. With Role::Unknown, a remark on what it could be, or nothing.
  std::string basis;
  std::optional<Address> target;
  std::vector<Descriptor> descriptors;
  bool has_more_descriptors = false;  ///< The set goes on past what the input holds or what is listed.
};
/// "unknown", "push-constant", "descriptor-set" and so on.
std::string_view name_of(UserData::Role role);

}  // namespace pm4
