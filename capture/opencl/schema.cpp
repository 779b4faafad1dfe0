#include <algorithm>
#include <deque>
#include <utility>

#include "capture/opencl/functions.hpp"

namespace pm4::opencl_layer {
namespace {

/// docs/formats.md describes the lines. Types are numbered in this order.
constexpr std::string_view kTypes =
    "unsigned size_t\nsigned cl_int\nbool cl_bool\npointer void\ntext char\nbytes data\nhandle cl_object\n"
    "flags cl_mem_flags CL_MEM_\n CL_MEM_READ_WRITE 1\n CL_MEM_WRITE_ONLY 2\n CL_MEM_READ_ONLY 4\n"
    " CL_MEM_USE_HOST_PTR 8\n CL_MEM_ALLOC_HOST_PTR 16\n CL_MEM_COPY_HOST_PTR 32\n"
    " CL_MEM_HOST_WRITE_ONLY 128\n CL_MEM_HOST_READ_ONLY 256\n CL_MEM_HOST_NO_ACCESS 512\n"
    " CL_MEM_SVM_FINE_GRAIN_BUFFER 1024\n CL_MEM_SVM_ATOMICS 2048\n CL_MEM_KERNEL_READ_AND_WRITE 4096\n"
    "flags cl_map_flags CL_MAP_\n CL_MAP_READ 1\n CL_MAP_WRITE 2\n CL_MAP_WRITE_INVALIDATE_REGION 4\n"
    "flags cl_command_queue_properties CL_QUEUE_\n CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE 1\n"
    " CL_QUEUE_PROFILING_ENABLE 2\n CL_QUEUE_ON_DEVICE 4\n CL_QUEUE_ON_DEVICE_DEFAULT 8\n"
    "struct cl_image_format\n image_channel_order 0 value\n image_channel_data_type 0 value\n"
    "struct cl_kernel_parameter\n name 4 value\n type 4 value\n";

/// Its type and shape. Empty if it is not stored.
std::string_view schema_of(Kind kind) {
  using enum Kind;
  switch (kind) {
    case Skipped:
    case Count:
    case ErrorCode: return {};
    case Dimensions:
    case Number: return "0 value";
    case Signed: return "1 value";
    case Blocking: return "2 value";
    case Pointer:
    case NewPointer: return "3 value";
    case Text:
    case Source:
    case PlatformName:
    case DeviceName: return "4 value";
    case Bytes:
    case ArgumentValue: return "5 optional";
    case MemFlags: return "7 value";
    case MapFlags: return "8 value";
    case QueueFlags: return "9 value";
    case Mems:
    case Programs:
    case Events: return "6 array";
    case Sizes:
    case Triple:
    case Region:
    case ImageSize: return "0 array";
    case ImageFormat: return "10 optional";
    case KernelParameters: return "11 array";
    default: return "6 optional";
  }
}

/// It is never destroyed, as calls still come while the program exits.
std::string& schema_text() {
  static auto* const text = new std::string{kTypes};
  return *text;
}

}  // namespace

std::optional<std::size_t> Function::find(Kind kind) const {
  const auto found = std::ranges::find(parameters, kind, &Parameter::kind);
  if (found == parameters.end()) return std::nullopt;
  return found - parameters.begin();
}

const Function& declare(Function function) {
  static auto* const all = new std::deque<Function>;
  std::string& text = schema_text();
  text.append("command ").append(function.name).append(" ").append(function.name).append("\n");
  for (const auto& [kind, name] : function.parameters) {
    if (!schema_of(kind).empty())
      text.append(" ").append(name).append(" ").append(schema_of(kind)).append("\n");
  }
  function.number = all->size();
  return all->emplace_back(std::move(function));
}

const std::string& schema() { return schema_text(); }

}  // namespace pm4::opencl_layer
