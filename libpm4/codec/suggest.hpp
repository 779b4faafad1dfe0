#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pm4 {

/// "; did you mean A or B?" to end a message with, or nothing if no candidate is near.
std::string did_you_mean(std::string_view name, std::span<const std::string_view> candidates);

/// The names of generations, chips and LLVM targets, as candidates.
std::vector<std::string_view> gpu_names();

}  // namespace pm4
