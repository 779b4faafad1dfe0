#pragma once

// What a kernel was made from.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/calls/host_call.hpp"

namespace pm4::opencl {

/// The calls that led to an enqueue's kernel, in order: those that made, compiled, linked and built its
/// program, and the one that made the kernel. Some may be missing from the capture.
std::vector<const api::HostCall*> compile_calls_of(const api::HostCall& enqueue);

/// Both are the user's text, and empty if they are not known.
struct Parameter {
  std::string name;
  std::string type;  ///< "global const float*".
};

/// The definition of a kernel in a program's source. Macros are not expanded, so it may not be found.
struct Definition {
  std::size_t line = 0;   ///< From 1.
  std::string_view text;  ///< From the start of that line to the closing brace.
  std::vector<Parameter> parameters;
  const api::HostCall* program = nullptr;  ///< The call that gave the source.
};

/// Empty unless the source has exactly one.
std::optional<Definition> find_definition(std::string_view source, std::string_view kernel);
std::optional<Definition> definition_of(const api::HostCall& enqueue);
/// From the source or else from the implementation, which keeps them only if it is asked to.
std::vector<Parameter> parameters_of(const api::HostCall& enqueue);

}  // namespace pm4::opencl
