#pragma once

// The arguments of a kernel, and where its shader finds each. No call says where, so that is always inferred.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/vulkan/radv_sets.hpp"
#include "api/vulkan/user_data.hpp"
#include "trace/calls/host_call.hpp"

namespace pm4::opencl {

struct Argument {
  enum class Kind : std::uint8_t {
    Unset,  ///< As far as the capture shows.
    Value,
    Buffer,
    Image,
    Pointer,  ///< To shared virtual memory, or null.
    Local,
  };
  enum class Route : std::uint8_t {
    Unknown,
    Memory,          ///< At `offset` from where the SGPR points.
    ConstantBuffer,  ///< At `offset` in the buffer of a descriptor that the SGPR leads to.
    Descriptor,      ///< It has a descriptor of its own, which the SGPR leads to.
    PushConstant,    ///< At `offset` among them, and in the SGPR itself.
  };

  std::string name;  ///< The user's, as `type` is. Empty if it is not known.
  std::string type;
  Kind kind = Kind::Unset;
  const api::HostCall* set_by = nullptr;
  std::string_view bytes;  ///< Of a Value.
  api::Value memory;       ///< The handle of a Buffer or Image.
  /// The size of a Buffer or of Local memory.
  std::optional<Bytes> size;
  std::optional<Address> va;  ///< Of a Buffer or Pointer.

  Route route = Route::Unknown;
  std::uint32_t sgpr = 0;
  Bytes offset;
  std::optional<std::uint32_t> set;
  std::optional<std::uint32_t> binding;
};

/// In order, with no routes. They live as long as the trace.
std::vector<Argument> arguments_of(const api::HostCall& enqueue);
/// Finds their routes, and the addresses of buffers, in what a dispatch is given.
void find_routes(std::span<Argument> arguments, std::span<const UserData> user_data,
                 const radv::ShaderMemory& memory);

}  // namespace pm4::opencl
