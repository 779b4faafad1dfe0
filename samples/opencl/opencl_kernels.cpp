// Usage: opencl_kernels [ENQUEUES]
//
// Runs the kernels of kernels.cl in turn: once each, or so many in all. Every enqueue has its own number of
// workgroups. From the fifth on they go to two queues, with flushes, events and blocking calls among them.

#include <CL/cl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr const char* kSource =
#include "kernels.cl.h"
    ;
constexpr std::size_t kGroupSize = 64;
constexpr std::size_t kTile = 8;

void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "opencl_kernels: %s failed with %d\n", what, status);
  std::exit(1);
}

cl_device_id first_gpu() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  clGetPlatformIDs(platforms.size(), platforms.data(), &count);
  for (cl_uint i = 0; i < count && i < platforms.size(); ++i) {
    cl_device_id device = nullptr;
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, nullptr) == CL_SUCCESS) return device;
  }
  std::fputs("opencl_kernels: OpenCL has no GPU. Rusticl needs RUSTICL_ENABLE=zink or radeonsi\n", stderr);
  std::exit(1);
}

template <class... Values>
void set_arguments(cl_kernel kernel, const Values&... values) {
  cl_uint index = 0;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle.
  (check(clSetKernelArg(kernel, index++, sizeof values, static_cast<const void*>(&values)), "clSetKernelArg"),
   ...);
}

class Kernels {
 public:
  Kernels(cl_context context, cl_device_id device, std::size_t most_items) {
    cl_int status = CL_SUCCESS;
    const char* source = kSource;
    program_ = clCreateProgramWithSource(context, 1, &source, nullptr, &status);
    check(clBuildProgram(program_, 1, &device, "", nullptr, nullptr), "clBuildProgram");
    const std::array names{"add", "scale", "transpose", "sum_groups"};
    for (std::size_t i = 0; i < names.size(); ++i) {
      kernels_[i] = clCreateKernel(program_, names[i], &status);
      check(status, "clCreateKernel");
    }
    for (cl_mem& buffer : buffers) {
      buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, most_items * sizeof(float), nullptr, &status);
      check(status, "clCreateBuffer");
    }
  }
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  ~Kernels() {
    for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
    for (cl_kernel kernel : kernels_) clReleaseKernel(kernel);
    clReleaseProgram(program_);
  }

  /// Enqueue number `turn` has 64 + `turn` workgroups.
  void enqueue(cl_command_queue queue, std::size_t turn, cl_event after, cl_event* done) {
    const auto [a, b, sum] = buffers;
    const std::size_t groups = 64 + turn;
    std::array<std::size_t, 2> global{groups * kGroupSize, 1};
    std::array<std::size_t, 2> local{kGroupSize, 1};
    cl_kernel kernel = kernels_[turn % kernels_.size()];
    switch (turn % kernels_.size()) {
      case 0: set_arguments(kernel, a, b, sum, static_cast<cl_uint>(global[0])); break;
      case 1: set_arguments(kernel, sum, 0.5F); break;
      case 2:
        set_arguments(kernel, sum, a, cl_uint{kTile});
        global = {groups * kTile, kTile};
        local = {kTile, kTile};
        break;
      default:
        set_arguments(kernel, a, b);
        check(clSetKernelArg(kernel, 2, kGroupSize * sizeof(float), nullptr), "clSetKernelArg");
    }
    check(clEnqueueNDRangeKernel(queue, kernel, local[1] == 1 ? 1 : 2, nullptr, global.data(), local.data(),
                                 after == nullptr ? 0 : 1, after == nullptr ? nullptr : &after, done),
          "clEnqueueNDRangeKernel");
  }

  std::array<cl_mem, 3> buffers{};

 private:
  cl_program program_;
  std::array<cl_kernel, 4> kernels_{};
};

void run(Kernels& kernels, const std::array<cl_command_queue, 2>& queues, std::size_t enqueues) {
  std::vector<float> values(64 * kGroupSize, 1.0F);
  const std::size_t bytes = values.size() * sizeof(float);
  for (cl_mem buffer : {kernels.buffers[0], kernels.buffers[1]}) {
    check(clEnqueueWriteBuffer(queues[0], buffer, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }
  cl_event handover = nullptr;
  for (std::size_t turn = 0; turn < enqueues; ++turn) {
    cl_command_queue queue = queues[turn < 4 ? 0 : turn / 3 % 2];
    cl_event done = nullptr;
    kernels.enqueue(queue, turn, handover, turn % 30 == 29 ? &done : nullptr);
    if (handover != nullptr) clReleaseEvent(handover);
    handover = done;
    // Whether Rusticl flushes one queue for another would otherwise depend on timing.
    if (done != nullptr) check(clWaitForEvents(1, &done), "clWaitForEvents");
    if (turn % 23 == 22) check(clFlush(queue), "clFlush");
    if (turn % 71 == 70) {
      check(clEnqueueReadBuffer(queue, kernels.buffers[2], CL_TRUE, 0, bytes, values.data(), 0, nullptr,
                                nullptr),
            "clEnqueueReadBuffer");
    }
  }
  if (handover != nullptr) clReleaseEvent(handover);
  for (cl_command_queue queue : queues) check(clFinish(queue), "clFinish");
}

}  // namespace

int main(int argc, char** argv) {
  const std::size_t enqueues = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 4;
  cl_device_id device = first_gpu();
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  check(status, "clCreateContext");
  std::array<cl_command_queue, 2> queues{};
  for (cl_command_queue& queue : queues) {
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "clCreateCommandQueue");
  }
  {
    Kernels kernels{context, device, (64 + enqueues) * kGroupSize};
    run(kernels, queues, enqueues);
  }
  for (cl_command_queue queue : queues) clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
