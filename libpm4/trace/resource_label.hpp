#pragma once

// A resource by name. It is here because the messages of check need it too.

#include <cstddef>
#include <string>

#include "support/output.hpp"
#include "trace/resources.hpp"

namespace pm4 {

/// `"albedo"` or, without a name, `image#3`.
void write_label(Output& out, const Resource& resource, std::size_t submission = SIZE_MAX);
/// `"albedo"+0x40`, with what is in doubt or amiss: `image#3 (destroyed)`.
void write_located(Output& out, const Located& place);
/// The same. It is empty if the place is.
std::string describe(const Located& place);

}  // namespace pm4
