#pragma once

// The OpenCL functions that the layer records, and the schema that describes their arguments to a reader.

#include <CL/cl_icd.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pm4::opencl_layer {

/// How a parameter is read.
enum class Kind : std::uint8_t {
  Skipped,
  Count,  ///< Not stored. It is the length of the arrays that follow, as Dimensions is.
  Dimensions,
  Number,
  Signed,
  Blocking,
  Pointer,
  Text,
  MemFlags,
  MapFlags,
  Queue,
  Mem,
  Program,
  Kernel,
  Event,
  Mems,
  Programs,
  Events,
  Sizes,
  Triple,
  Region,
  Source,  ///< Strings, whose lengths are the next parameter.
  Bytes,   ///< Their number is the next parameter.
  ImageFormat,
  ImageSize,
  ErrorCode,  ///< Not stored as an argument.
  // The rest are known only once the call has succeeded.
  ArgumentValue,  ///< Its size is the parameter before.
  NewEvent,
  // These are no parameters, and come after them.
  ArgumentMem,  ///< The memory object whose handle an ArgumentValue is.
  NewQueue,
  NewMem,
  NewProgram,
  NewKernel,
  NewUserEvent,
  NewPointer,
  QueueFlags,
  PlatformName,
  DeviceName,
  KernelParameters,
};

struct Parameter {
  Kind kind = Kind::Skipped;
  std::string_view name;
};

struct Function {
  /// What the layer does beyond recording it.
  enum class Role : std::uint8_t { Plain, Build, Link, Clone, SetArgument, RunKernel, Wait, Finish };

  std::string_view name;
  Role role = Role::Plain;
  std::vector<Parameter> parameters;
  std::size_t number = 0;  ///< In the schema.

  std::optional<std::size_t> find(Kind kind) const;
};

/// The functions of the next layer, or of the loader.
inline cl_icd_dispatch next;

/// Fills in the layer's functions.
void hook_functions(cl_icd_dispatch& layer);
/// Adds a function to the schema. The result lasts for ever.
const Function& declare(Function function);
/// Of all that were declared.
const std::string& schema();

}  // namespace pm4::opencl_layer
