#pragma once

#include "codec/assembly/assembler.hpp"
#include "formats/input/format.hpp"

namespace pm4 {

/// Assembly text, as `pm4 encode` takes it.
Format assembly_format();

/// Assembles a text as it was saved or pasted, within the limits of any text input. Throws Error.
Assembly assemble_input(const FileBytes& input, const OpenOptions& options, std::vector<std::string>& notes);

}  // namespace pm4
