#pragma once

#include <span>
#include <string>
#include <string_view>

#include "capture/launch/environment.hpp"

namespace pm4::launch {

/// The chips that Mesa's virtual device can be, by its names for them, oldest first. Empty without it.
std::span<const std::string> virtual_chips();

/// Sets the environment up so that the real drivers run on a virtual `chip`, which may also be a generation
/// or an LLVM name. Returns the path of Mesa's shim. Throws Error.
std::string use_virtual_device(std::string_view chip, Environment& environment);

}  // namespace pm4::launch
