// An OpenCL implementation on Vulkan whose habits are not Rusticl's. Every kernel is the samples' `add`, and
// its buffers have descriptors and its count is a push constant, as in clvk. STAND_IN_HABIT chooses the rest:
//
//   at-enqueue  It records each dispatch during its enqueue.
//   at-flush    It records a queue's commands during the flush.
//   reversed    The same, with the last command first, as an out-of-order queue may.
//   early       It calls itself Rusticl and records on another thread, but calls back before each command.

#include <CL/cl_icd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "sample.hpp"

namespace {

cl_icd_dispatch table;

struct Object {
  const cl_icd_dispatch* dispatch = &table;
};
struct Mem : Object {
  sample::Buffer buffer{};
};
struct Kernel : Object {
  std::array<Mem*, 3> buffers{};
  std::uint32_t count = 0;
};
struct Command : Object {
  Kernel kernel;
  std::uint32_t workgroups = 0;
  void (*on_submitted)(cl_event, cl_int, void*) = nullptr;
  void* data = nullptr;
};
struct Queue : Object {
  std::vector<Command*> commands;
  VkCommandBuffer recording{};
};

Object only;  // The platform, the device, the context and each program.

bool has_habit(std::string_view habit) { return habit == std::getenv("STAND_IN_HABIT"); }

sample::Context& vk() {
  static auto* const context = new sample::Context{"stand_in_opencl"};
  return *context;
}

template <class Handle>
Handle made(Object* object, cl_int* status = nullptr) {
  if (status != nullptr) *status = CL_SUCCESS;
  return reinterpret_cast<Handle>(object);
}

cl_int answer(const void* data, std::size_t size, void* value, std::size_t* size_out) {
  if (value != nullptr) std::memcpy(value, data, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}
cl_int answer_text(const char* text, void* value, std::size_t* size) {
  return answer(text, std::strlen(text) + 1, value, size);
}
cl_int answer_only(void* value, std::size_t* size) {
  const void* const handle = &only;
  return answer(static_cast<const void*>(&handle), sizeof handle, value, size);
}

void record(Queue& queue, const Command& command) {
  static const sample::Pipeline add = vk().add_pipeline();
  static std::map<std::array<Mem*, 3>, VkDescriptorSet> sets;
  const auto& [a, b, sum] = command.kernel.buffers;
  VkDescriptorSet& set = sets[command.kernel.buffers];
  if (set == nullptr) set = vk().descriptor_set(add, {a->buffer, b->buffer, sum->buffer});
  if (queue.recording == nullptr) queue.recording = vk().begin(vk().graphics.pool);
  vkCmdBindPipeline(queue.recording, add.bind_point, add.handle);
  vkCmdPushConstants(queue.recording, add.layout, VK_SHADER_STAGE_ALL, 0, 4, &command.kernel.count);
  vkCmdBindDescriptorSets(queue.recording, add.bind_point, add.layout, 0, 1, &set, 0, nullptr);
  vkCmdDispatch(queue.recording, command.workgroups, 1, 1);
}

cl_int flush(cl_command_queue handle) {
  Queue& queue = *reinterpret_cast<Queue*>(handle);
  std::vector<Command*> commands = std::exchange(queue.commands, {});
  if (has_habit("reversed")) std::ranges::reverse(commands);
  const auto record_all = [&] {
    for (Command* const command : commands) {
      if (command->on_submitted != nullptr)
        command->on_submitted(made<cl_event>(command), CL_SUBMITTED, command->data);
      record(queue, *command);
    }
  };
  has_habit("early") ? std::thread{record_all}.join() : record_all();
  if (queue.recording != nullptr) vk().run(vk().graphics, std::exchange(queue.recording, nullptr));
  return CL_SUCCESS;
}

cl_int enqueue(cl_command_queue handle, cl_kernel kernel, cl_uint /*dimensions*/,
               const std::size_t* /*offset*/, const std::size_t* global, const std::size_t* /*local*/,
               cl_uint /*events*/, const cl_event* /*wait_list*/, cl_event* event) {
  Queue& queue = *reinterpret_cast<Queue*>(handle);
  auto* const command = new Command{
      {}, *reinterpret_cast<Kernel*>(kernel), static_cast<std::uint32_t>(global[0] / sample::kGroupSize)};
  has_habit("at-enqueue") ? record(queue, *command) : queue.commands.push_back(command);
  if (event != nullptr) *event = made<cl_event>(command);
  return CL_SUCCESS;
}

cl_int set_callback(cl_event event, cl_int status, void (*callback)(cl_event, cl_int, void*), void* data) {
  // The layer must set none where it does not know that to be harmless.
  if (!has_habit("early")) std::abort();
  if (status != CL_SUBMITTED) return CL_INVALID_VALUE;
  reinterpret_cast<Command*>(event)->on_submitted = callback;
  reinterpret_cast<Command*>(event)->data = data;
  return CL_SUCCESS;
}

cl_int set_argument(cl_kernel handle, cl_uint index, std::size_t size, const void* value) {
  Kernel& kernel = *reinterpret_cast<Kernel*>(handle);
  if (index > kernel.buffers.size()) return CL_INVALID_ARG_INDEX;
  std::memcpy(index < kernel.buffers.size() ? static_cast<void*>(&kernel.buffers[index]) : &kernel.count,
              value, size);
  return CL_SUCCESS;
}

cl_int platform_info(cl_platform_id /*platform*/, cl_uint name, std::size_t /*room*/, void* value,
                     std::size_t* size) {
  if (name == CL_PLATFORM_NAME) return answer_text(has_habit("early") ? "rusticl" : "stand-in", value, size);
  return answer_text(name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "OpenCL 3.0", value, size);
}

void fill_table() {
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceIDs = [](cl_platform_id, cl_device_type, cl_uint, cl_device_id* found, cl_uint* count) {
    if (count != nullptr) *count = 1;
    return answer_only(static_cast<void*>(found), nullptr);
  };
  table.clGetDeviceInfo = [](cl_device_id, cl_uint name, std::size_t, void* value, std::size_t* size) {
    return name == CL_DEVICE_PLATFORM ? answer_only(value, size) : CL_INVALID_VALUE;
  };
  table.clGetCommandQueueInfo = [](cl_command_queue, cl_uint name, std::size_t, void* value,
                                   std::size_t* size) {
    return name == CL_QUEUE_DEVICE ? answer_only(value, size) : CL_INVALID_VALUE;
  };
  table.clGetKernelInfo = [](cl_kernel, cl_uint name, std::size_t, void* value, std::size_t* size) {
    const cl_uint arguments = 4;
    return name == CL_KERNEL_NUM_ARGS ? answer(&arguments, sizeof arguments, value, size)
                                      : answer_text("add", value, size);
  };
  table.clGetKernelArgInfo = [](auto...) { return CL_KERNEL_ARG_INFO_NOT_AVAILABLE; };
  table.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* status) {
    return made<cl_context>(&only, status);
  };
  table.clCreateCommandQueue = [](auto, auto, auto, cl_int* status) {
    return made<cl_command_queue>(new Queue, status);
  };
  table.clCreateBuffer = [](auto, auto, std::size_t size, auto, cl_int* status) {
    return made<cl_mem>(new Mem{{}, vk().buffer(static_cast<std::uint32_t>(size / 4), "")}, status);
  };
  table.clCreateProgramWithSource = [](auto, auto, auto, auto, cl_int* status) {
    return made<cl_program>(&only, status);
  };
  table.clBuildProgram = [](auto...) { return CL_SUCCESS; };
  table.clCreateKernel = [](auto, auto, cl_int* status) { return made<cl_kernel>(new Kernel, status); };
  table.clSetKernelArg = set_argument;
  table.clEnqueueNDRangeKernel = enqueue;
  table.clSetEventCallback = set_callback;
  table.clReleaseEvent = [](auto...) { return CL_SUCCESS; };
  table.clFlush = table.clFinish = flush;
}

cl_int list_platforms(cl_uint /*room*/, cl_platform_id* platforms, cl_uint* count) {
  fill_table();
  if (count != nullptr) *count = 1;
  return answer_only(static_cast<void*>(platforms), nullptr);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  if (std::string_view{name} == "clGetPlatformInfo") return reinterpret_cast<void*>(platform_info);
  return std::string_view{name} == "clIcdGetPlatformIDsKHR" ? reinterpret_cast<void*>(list_platforms)
                                                            : nullptr;
}
