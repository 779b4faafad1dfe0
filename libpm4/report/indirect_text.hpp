#pragma once

#include <string>

#include "analysis/shaders/indirect.hpp"
#include "support/json.hpp"

namespace pm4 {

/// "as of the submit: 3 vertices, 2 instances", and what may change that.
std::string describe(const IndirectWork& work);
/// Only what follows the sizes: "; packet 12 (DISPATCH_DIRECT) may change that", or nothing.
std::string describe_writer(const IndirectWork& work);
/// The member "as_of_submit", unless `work` is null.
void write_indirect_member(JsonWriter& json, const IndirectWork* work);

}  // namespace pm4
