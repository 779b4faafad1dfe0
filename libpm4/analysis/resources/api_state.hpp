#pragma once

// The state of a draw or dispatch in Vulkan's words. It is read from the registers, so it is what the GPU was
// told, whichever API or driver told it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/shaders/work.hpp"
#include "trace/resources.hpp"

namespace pm4 {

struct ApiState {
  /// The first type is for what is not known.
  using Value = std::variant<std::monostate, bool, std::int64_t, float, std::string>;
  struct Setting {
    std::string_view key;
    Value value;
  };
  struct Part {
    /// "input_assembly", "index_buffer", "vertex_buffer", "viewport", "scissor", "rasterization", "depth",
    /// "stencil", "depth_target", "stencil_target", "color_target", "blend" or "descriptor".
    std::string_view type;
    std::optional<std::uint32_t> slot;
    std::optional<Address> va;
    Located place;
    std::vector<Setting> settings;
    Evidence evidence = Evidence::Exact;  ///< Of the settings.
  };

  std::vector<Part> parts;    ///< In the order of the pipeline.
  bool is_unbounded = false;  ///< Its shaders may reach memory that no part names.
};

/// `state` is that after the step, which `work` describes with its accesses.
ApiState api_state_of(const Session& session, const Step& step, const RegisterState& state, const Work& work);

}  // namespace pm4
