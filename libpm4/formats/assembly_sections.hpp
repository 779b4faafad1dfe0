#pragma once

#include <string>

#include "codec/assembly/assembler.hpp"
#include "formats/input/format.hpp"

namespace pm4 {

/// Makes submissions of the sections that no other calls, and memory of all that has an address.
/// docs/formats.md gives the rules.
void add_sections(Trace& trace, Assembly assembly, const OpenOptions& options, const std::string& name);

}  // namespace pm4
