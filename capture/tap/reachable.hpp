#pragma once

#include <memory>
#include <string_view>

#include "capture/tap/live_memory.hpp"
#include "capture/tap/tap.hpp"

namespace pm4::tap {

/// Has `memory` keep the IBs that a submission reaches and, if asked, the shader code and the descriptors
/// that they point at. False if some of those were left out, for the reason that kShaderLimitNote gives.
bool copy_reachable(const Submit& submit, Generation generation, const std::shared_ptr<LiveMemory>& memory,
                    bool saves_shaders);

inline constexpr std::string_view kShaderLimitNote =
    "a submission points at more than 16 MiB of shader code or 4 MiB of descriptors; the rest was not saved";

}  // namespace pm4::tap
