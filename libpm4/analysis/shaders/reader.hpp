#pragma once

// Reads the shaders and the grid of a draw or dispatch from the registers.

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/shaders/shader.hpp"
#include "cp/registers.hpp"
#include "cp/shader_loads.hpp"
#include "trace/walker.hpp"

namespace pm4 {

/// Replaces `shaders` with those of the stages that are on, without occupancy and code, which cost more.
void read_shaders(Gpu gpu, const Packet& work, const RegisterState& state, std::vector<Shader>& shaders);

/// The shader code of one submission, within which memory does not change.
class CodeCache {
 public:
  struct Code {
    SharedDwords dwords;  ///< A copy. Empty if the input lacks it.
    std::uint64_t hash = 0;
    bool may_jump = false;
  };

  /// The contents outlive this.
  CodeCache(const Contents& contents, Generation generation) : contents_(contents), generation_(generation) {}

  /// Throws Error if the shaders overlap each other too much to be real.
  const Code& at(const Step& work, std::optional<Address> va);
  const ShaderLoads& loads_of(const Code& code);

 private:
  const Contents& contents_;
  Generation generation_;
  std::map<std::pair<Vmid, std::optional<Address>>, Code> known_;
  std::map<std::uint64_t, ShaderLoads> loads_;  ///< By hash.
  Dwords size_;
};

}  // namespace pm4
