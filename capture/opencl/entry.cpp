// The two functions by which OpenCL's loader finds a layer.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <string_view>

#include "capture/opencl/functions.hpp"
#include "capture/opencl/log.hpp"

namespace pm4::opencl_layer {
namespace {

// From CL/cl_layer.h.
constexpr cl_uint kLayerApiVersion = 0x4240;
constexpr cl_uint kLayerName = 0x4241;
constexpr cl_uint kVersion100 = 100;

std::atomic<bool> is_loaded = false;

[[gnu::destructor]] void write_last_calls() {
  if (is_loaded) flush_calls();
}

cl_int give(std::string_view bytes, std::size_t room, void* value, std::size_t* size) {
  if (value != nullptr && room < bytes.size()) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, bytes.data(), bytes.size());
  if (size != nullptr) *size = bytes.size();
  return CL_SUCCESS;
}

}  // namespace
}  // namespace pm4::opencl_layer

#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_uint name, std::size_t room, void* value, std::size_t* size) {
  using namespace pm4::opencl_layer;
  if (name == kLayerApiVersion) return give(pm4::bytes_of(std::span{&kVersion100, 1}), room, value, size);
  return name == kLayerName ? give({"pm4", sizeof "pm4"}, room, value, size) : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries,
                   const cl_icd_dispatch** own) {
  using namespace pm4::opencl_layer;
  // A second loader in the process goes without, since the hooks can pass calls on to only one.
  if (target == nullptr || own_entries == nullptr || own == nullptr || !pm4::tap::is_active() ||
      is_loaded.exchange(true)) {
    return CL_INVALID_VALUE;
  }
  const std::size_t size = std::min(entries * sizeof(void*), sizeof next);
  std::memcpy(&next, target, size);
  static cl_icd_dispatch layer;
  try {
    hook_functions(layer);
  } catch (const std::exception&) {
    return CL_OUT_OF_HOST_MEMORY;
  }
  // The loader takes the next layer's function wherever this one has none.
  *own = &layer;
  *own_entries = static_cast<cl_uint>(size / sizeof(void*));
  pm4::tap::host_call_writer = write_calls;
  return CL_SUCCESS;
}
}
#pragma GCC visibility pop
