#pragma once

// What the user-data registers of a shader hold, and the descriptors that they lead to.

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "cp/descriptors.hpp"
#include "cp/registers.hpp"
#include "trace/resources.hpp"

namespace pm4 {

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

  /// What the role rests on. With Role::Unknown, a remark on what it could be.
  enum class Basis : std::uint8_t {
    None,
    Packet,
    EqualsGrid,
    OnlyHolder,
    PushedWithNeighbour,
    MappedDescriptor,
    MappedPair,
    Jump,
    EqualsPushed,
    AsManyAsSets,
    FitsLayout,
    FitsLayoutInOrder,
    Loaded,
    StartsWithDescriptor,
    MayBePushed,
    MayBePointer,
  };

  RegisterOffset offset;
  std::uint32_t sgpr = 0;  ///< Where the shader finds it.
  TrackedValue held;
  Role role = Role::Unknown;
  std::uint32_t index = 0;
  Basis basis = Basis::None;
  std::string_view field;  ///< With Basis::Packet, the one that names the register.
  std::optional<Address> target;
  std::vector<Descriptor> descriptors;
  /// The resource of `target`, and that of each descriptor. WorkInspector fills them in.
  Located place;
  std::vector<Located> descriptor_places;
  /// The other dwords that the shader loads from the target, by their offset.
  std::map<Bytes, std::uint32_t> constants;
  /// The target goes on past what the input holds or what is listed, or nothing tells where it ends.
  bool has_more = false;

  /// Of the role.
  Evidence evidence() const { return basis == Basis::Packet ? Evidence::Exact : Evidence::Inferred; }
};
/// "unknown", "push-constant", "descriptor-set" and so on.
std::string_view name_of(UserData::Role role);

}  // namespace pm4
