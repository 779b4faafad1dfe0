// A layer of the user's own, which follows each enqueue of a kernel with a flush.

#include <CL/cl_icd.h>

#include <cstring>

namespace {

const cl_icd_dispatch* below = nullptr;
cl_icd_dispatch own;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_uint /*name*/, std::size_t /*room*/, void* value, std::size_t* /*size*/) {
  const cl_uint version = 100;
  std::memcpy(value, &version, sizeof version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries,
                   const cl_icd_dispatch** table) {
  below = target;
  own.clEnqueueNDRangeKernel = [](cl_command_queue queue, auto... rest) {
    const cl_int status = below->clEnqueueNDRangeKernel(queue, rest...);
    return status != CL_SUCCESS ? status : below->clFlush(queue);
  };
  *own_entries = entries;
  *table = &own;
  return CL_SUCCESS;
}
}
#pragma GCC visibility pop
