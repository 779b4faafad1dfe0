#pragma once

// Works out what user-data registers hold. The driver's own record of that never reaches the stream, so all
// but what a packet names is inferred from the values.

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/shaders/bindings.hpp"
#include "analysis/shaders/tables.hpp"

namespace pm4 {

/// What the Vulkan calls say that a shader is given.
struct ShaderInputs {
  struct Set {
    std::uint32_t number;
    std::vector<SetBinding> bindings;
  };

  PushConstants push_constants;
  /// RADV puts the descriptors of dynamic buffers after its copy of the push constants.
  Bytes dynamic_buffers_offset;
  std::uint64_t dynamic_buffers = 0;
  std::vector<Set> sets;  ///< Those that its SPIR-V declares, in order.
};

std::vector<UserData> attribute_user_data(const Shader& shader, const Packet& work,
                                          const RegisterState& state, const DescriptorMemory& memory,
                                          const ShaderInputs& inputs);

}  // namespace pm4
