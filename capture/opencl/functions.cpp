#include "capture/opencl/functions.hpp"

#include <array>
#include <type_traits>
#include <utility>

#include "capture/opencl/invocation.hpp"

namespace pm4::opencl_layer {
namespace {

using enum Kind;
using Role = Function::Role;

/// Every parameter and result of OpenCL is an integer or a pointer, so one hook serves for all.
template <auto Slot, class Type = std::remove_reference_t<decltype(next.*Slot)>>
struct Hook;

template <auto Slot, class Result, class... Arguments>
struct Hook<Slot, Result (*)(Arguments...)> {
  static inline const Function* function = nullptr;

  template <std::size_t... Index>
  static Result pass_on(const Words& words, std::index_sequence<Index...> /*each*/) {
    return (next.*Slot)(from_word<Arguments>(words[Index])...);
  }

  static Result call(Arguments... arguments) {
    Invocation invocation{*function, {to_word(arguments)...}};
    if constexpr (std::is_void_v<Result>) {
      (next.*Slot)(arguments...);
      invocation.finish(CL_SUCCESS, 0);
    } else {
      const Result result = pass_on(invocation.passed(), std::index_sequence_for<Arguments...>{});
      if constexpr (std::is_pointer_v<Result>) {
        invocation.finish(invocation.error_code(), to_word(result));
      } else {
        invocation.finish(result, 0);
      }
      return result;
    }
  }
};

template <auto Slot>
void hook(cl_icd_dispatch& layer, std::string_view name, Role role, std::vector<Parameter> parameters) {
  Hook<Slot>::function = &declare({name, role, std::move(parameters)});
  if (next.*Slot != nullptr) layer.*Slot = Hook<Slot>::call;
}

constexpr Parameter kSkip{Skipped};
constexpr Parameter kCount{Count};
constexpr Parameter kError{ErrorCode};
constexpr Parameter kQueue{Queue, "command_queue"};
constexpr Parameter kBuffer{Mem, "buffer"};
constexpr Parameter kImage{Mem, "image"};
constexpr Parameter kProgram{Program, "program"};
constexpr Parameter kKernel{Kernel, "kernel"};
constexpr Parameter kFlags{MemFlags, "flags"};
constexpr Parameter kOffset{Number, "offset"};
constexpr Parameter kSize{Number, "size"};
constexpr Parameter kOrigin{Triple, "origin"};
constexpr Parameter kRegion{Triple, "region"};
constexpr Parameter kHost{Pointer, "host_ptr"};
constexpr Parameter kPointer{Pointer, "ptr"};
constexpr Parameter kOptions{Text, "options"};
constexpr Parameter kNewMem{NewMem, "result"};
constexpr Parameter kNewProgram{NewProgram, "result"};

/// Puts the queue before the parameters of an enqueue, and its events after them.
std::vector<Parameter> enqueue(std::vector<Parameter> own, bool returns_pointer = false) {
  own.insert(own.begin(), kQueue);
  own.insert(own.end(), {kCount, {Events, "event_wait_list"}, {NewEvent, "event"}});
  if (returns_pointer) own.insert(own.end(), {kError, {NewPointer, "result"}});
  return own;
}

const Function* kernel_of_program = nullptr;

/// It is recorded once for each kernel, since each object has a call of its own.
cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  const api::Stamp start = tap::stamp();
  cl_uint made = 0;
  if (count == nullptr && kernels != nullptr) count = &made;
  const cl_int status = next.clCreateKernelsInProgram(program, room, kernels, count);
  for (cl_uint i = 0; status == CL_SUCCESS && kernels != nullptr && i < *count; ++i) {
    Invocation{*kernel_of_program, {to_word(program)}, i == 0 ? start : tap::stamp()}.finish(
        status, to_word(kernels[i]));
  }
  return status;
}

/// Handles are used again, so the layer counts references to know when one means something else.
template <auto Slot, int Change, class Handle>
cl_int count_reference(Handle handle) {
  change_references(to_word(handle), Change);
  return (next.*Slot)(handle);
}

template <auto Slot, int Change>
void hook_reference(cl_icd_dispatch& layer) {
  if (next.*Slot != nullptr) layer.*Slot = count_reference<Slot, Change>;
}

/// It may flush, and frees memory, so the release is recorded too.
template <auto Slot, class Handle>
cl_int record_release(Handle handle) {
  Invocation invocation{*Hook<Slot>::function, {to_word(handle)}};
  invocation.record_now();
  const cl_int status = count_reference<Slot, -1>(handle);
  invocation.finish(status, 0);
  return status;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): only a macro can give a member and its name.
#define PM4_HOOK(name, role, ...) hook<&cl_icd_dispatch::name>(layer, #name, Role::role, __VA_ARGS__)

// clang-format off
void hook_objects(cl_icd_dispatch& layer) {
  const std::vector<Parameter> queue{kSkip, kSkip, kSkip, kError, {NewQueue, "result"},
      {QueueFlags, "properties"}, {PlatformName, "platform"}, {DeviceName, "device"}};
  PM4_HOOK(clCreateCommandQueue, Plain, queue);
  PM4_HOOK(clCreateCommandQueueWithProperties, Plain, queue);
  PM4_HOOK(clCreateBuffer, Plain, {kSkip, kFlags, kSize, kHost, kError, kNewMem});
  PM4_HOOK(clCreateBufferWithProperties, Plain, {kSkip, kSkip, kFlags, kSize, kHost, kError, kNewMem});
  PM4_HOOK(clCreateSubBuffer, Plain, {kBuffer, kFlags, kSkip, {Region, "buffer_create_info"}, kError, kNewMem});
  const Parameter format{ImageFormat, "image_format"};
  const Parameter extent{ImageSize, "image_size"};
  PM4_HOOK(clCreateImage, Plain, {kSkip, kFlags, format, extent, kHost, kError, kNewMem});
  PM4_HOOK(clCreateImageWithProperties, Plain, {kSkip, kSkip, kFlags, format, extent, kHost, kError, kNewMem});
  const Parameter width{Number, "image_width"};
  const Parameter height{Number, "image_height"};
  PM4_HOOK(clCreateImage2D, Plain, {kSkip, kFlags, format, width, height, kSkip, kHost, kError, kNewMem});
  PM4_HOOK(clCreateImage3D, Plain,
      {kSkip, kFlags, format, width, height, {Number, "image_depth"}, kSkip, kSkip, kHost, kError, kNewMem});
  PM4_HOOK(clSVMAlloc, Plain, {kSkip, kFlags, kSize, {Number, "alignment"}, {NewPointer, "result"}});
  PM4_HOOK(clSVMFree, Plain, {kSkip, {Pointer, "svm_pointer"}});
  PM4_HOOK(clCreateUserEvent, Plain, {kSkip, kError, {NewUserEvent, "result"}});
  PM4_HOOK(clSetUserEventStatus, Plain, {{Event, "event"}, {Signed, "execution_status"}});
  PM4_HOOK(clSetEventCallback, Plain, {{Event, "event"}, {Signed, "command_exec_callback_type"}, kSkip, kSkip});

  using Table = cl_icd_dispatch;
  PM4_HOOK(clReleaseCommandQueue, Plain, {kQueue});
  PM4_HOOK(clReleaseMemObject, Plain, {{Mem, "memobj"}});
  if (layer.clReleaseCommandQueue != nullptr)
    layer.clReleaseCommandQueue = record_release<&Table::clReleaseCommandQueue>;
  if (layer.clReleaseMemObject != nullptr) layer.clReleaseMemObject = record_release<&Table::clReleaseMemObject>;
  hook_reference<&Table::clRetainCommandQueue, 1>(layer);
  hook_reference<&Table::clRetainMemObject, 1>(layer);
  hook_reference<&Table::clRetainProgram, 1>(layer);
  hook_reference<&Table::clRetainKernel, 1>(layer);
  hook_reference<&Table::clRetainEvent, 1>(layer);
  hook_reference<&Table::clReleaseProgram, -1>(layer);
  hook_reference<&Table::clReleaseKernel, -1>(layer);
  hook_reference<&Table::clReleaseEvent, -1>(layer);
}

void hook_programs(cl_icd_dispatch& layer) {
  PM4_HOOK(clCreateProgramWithSource, Plain, {kSkip, kCount, {Source, "source"}, kSkip, kError, kNewProgram});
  PM4_HOOK(clCreateProgramWithIL, Plain, {kSkip, {Bytes, "il"}, {Number, "length"}, kError, kNewProgram});
  PM4_HOOK(clCreateProgramWithBinary, Plain,
      {kSkip, kCount, kSkip, {Sizes, "lengths"}, kSkip, kSkip, kError, kNewProgram});
  PM4_HOOK(clCreateProgramWithBuiltInKernels, Plain,
      {kSkip, kSkip, kSkip, {Text, "kernel_names"}, kError, kNewProgram});
  PM4_HOOK(clBuildProgram, Build, {kProgram, kSkip, kSkip, kOptions, {Pointer, "pfn_notify"}, kSkip});
  PM4_HOOK(clCompileProgram, Build,
      {kProgram, kSkip, kSkip, kOptions, kCount, {Programs, "input_headers"}, kSkip, {Pointer, "pfn_notify"}, kSkip});
  PM4_HOOK(clLinkProgram, Link, {kSkip, kSkip, kSkip, kOptions, kCount, {Programs, "input_programs"},
      {Pointer, "pfn_notify"}, kSkip, kError, kNewProgram});
  const Parameter made{NewKernel, "result"};
  const Parameter parameters{KernelParameters, "parameters"};
  PM4_HOOK(clCreateKernel, Plain, {kProgram, {Text, "kernel_name"}, kError, made, parameters});
  PM4_HOOK(clCloneKernel, Clone, {{Kernel, "source_kernel"}, kError, made});
  kernel_of_program = &declare({"clCreateKernelsInProgram", Role::Plain, {kProgram, made, parameters}});
  if (next.clCreateKernelsInProgram != nullptr) layer.clCreateKernelsInProgram = create_kernels;
  const Parameter index{Number, "arg_index"};
  PM4_HOOK(clSetKernelArg, SetArgument,
      {kKernel, index, {Number, "arg_size"}, {ArgumentValue, "arg_value"}, {ArgumentMem, "memobj"}});
  PM4_HOOK(clSetKernelArgSVMPointer, SetArgument, {kKernel, index, {Pointer, "arg_value"}});
}

void hook_transfers(cl_icd_dispatch& layer) {
  const Parameter read{Blocking, "blocking_read"};
  const Parameter write{Blocking, "blocking_write"};
  const Parameter map{Blocking, "blocking_map"};
  const Parameter map_flags{MapFlags, "map_flags"};
  const Parameter pattern{Bytes, "pattern"};
  const Parameter from_buffer{Mem, "src_buffer"};
  const Parameter to_buffer{Mem, "dst_buffer"};
  const Parameter from_image{Mem, "src_image"};
  const Parameter to_image{Mem, "dst_image"};
  const Parameter from_offset{Number, "src_offset"};
  const Parameter to_offset{Number, "dst_offset"};
  const Parameter from{Triple, "src_origin"};
  const Parameter to{Triple, "dst_origin"};
  const auto rectangle = [](const Parameter& blocking) {
    return enqueue({kBuffer, blocking, {Triple, "buffer_origin"}, {Triple, "host_origin"}, kRegion,
        {Number, "buffer_row_pitch"}, {Number, "buffer_slice_pitch"}, kSkip, kSkip, kPointer});
  };
  PM4_HOOK(clEnqueueReadBuffer, Plain, enqueue({kBuffer, read, kOffset, kSize, kPointer}));
  PM4_HOOK(clEnqueueWriteBuffer, Plain, enqueue({kBuffer, write, kOffset, kSize, kPointer}));
  PM4_HOOK(clEnqueueReadBufferRect, Plain, rectangle(read));
  PM4_HOOK(clEnqueueWriteBufferRect, Plain, rectangle(write));
  PM4_HOOK(clEnqueueCopyBuffer, Plain, enqueue({from_buffer, to_buffer, from_offset, to_offset, kSize}));
  PM4_HOOK(clEnqueueCopyBufferRect, Plain, enqueue({from_buffer, to_buffer, from, to, kRegion,
      {Number, "src_row_pitch"}, {Number, "src_slice_pitch"}, {Number, "dst_row_pitch"}, {Number, "dst_slice_pitch"}}));
  PM4_HOOK(clEnqueueFillBuffer, Plain, enqueue({kBuffer, pattern, {Number, "pattern_size"}, kOffset, kSize}));
  PM4_HOOK(clEnqueueReadImage, Plain, enqueue({kImage, read, kOrigin, kRegion, kSkip, kSkip, kPointer}));
  PM4_HOOK(clEnqueueWriteImage, Plain, enqueue({kImage, write, kOrigin, kRegion, kSkip, kSkip, kPointer}));
  PM4_HOOK(clEnqueueFillImage, Plain, enqueue({kImage, {Pointer, "fill_color"}, kOrigin, kRegion}));
  PM4_HOOK(clEnqueueCopyImage, Plain, enqueue({from_image, to_image, from, to, kRegion}));
  PM4_HOOK(clEnqueueCopyImageToBuffer, Plain, enqueue({from_image, to_buffer, from, kRegion, to_offset}));
  PM4_HOOK(clEnqueueCopyBufferToImage, Plain, enqueue({from_buffer, to_image, from_offset, to, kRegion}));
  PM4_HOOK(clEnqueueMapBuffer, Plain, enqueue({kBuffer, map, map_flags, kOffset, kSize}, true));
  PM4_HOOK(clEnqueueMapImage, Plain, enqueue({kImage, map, map_flags, kOrigin, kRegion, kSkip, kSkip}, true));
  PM4_HOOK(clEnqueueUnmapMemObject, Plain, enqueue({{Mem, "memobj"}, {Pointer, "mapped_ptr"}}));
  const std::vector<Parameter> objects = enqueue({kCount, {Mems, "mem_objects"}});
  PM4_HOOK(clEnqueueAcquireGLObjects, Plain, objects);
  PM4_HOOK(clEnqueueReleaseGLObjects, Plain, objects);
  PM4_HOOK(clEnqueueAcquireEGLObjectsKHR, Plain, objects);
  PM4_HOOK(clEnqueueReleaseEGLObjectsKHR, Plain, objects);
  PM4_HOOK(clEnqueueMigrateMemObjects, Plain, enqueue({kCount, {Mems, "mem_objects"}, {Number, "flags"}}));
  const Parameter svm{Pointer, "svm_ptr"};
  PM4_HOOK(clEnqueueSVMFree, Plain, enqueue({kCount, {Sizes, "svm_pointers"}, kSkip, kSkip}));
  PM4_HOOK(clEnqueueSVMMemcpy, Plain,
      enqueue({{Blocking, "blocking_copy"}, {Pointer, "dst_ptr"}, {Pointer, "src_ptr"}, kSize}));
  PM4_HOOK(clEnqueueSVMMemFill, Plain, enqueue({svm, pattern, {Number, "pattern_size"}, kSize}));
  PM4_HOOK(clEnqueueSVMMap, Plain, enqueue({map, map_flags, svm, kSize}));
  PM4_HOOK(clEnqueueSVMUnmap, Plain, enqueue({svm}));
  PM4_HOOK(clEnqueueSVMMigrateMem, Plain,
      enqueue({kCount, {Sizes, "svm_pointers"}, {Sizes, "sizes"}, {Number, "flags"}}));
}

void hook_queues(cl_icd_dispatch& layer) {
  PM4_HOOK(clEnqueueNDRangeKernel, RunKernel, enqueue({kKernel, {Dimensions, "work_dim"},
      {Sizes, "global_work_offset"}, {Sizes, "global_work_size"}, {Sizes, "local_work_size"}}));
  PM4_HOOK(clEnqueueTask, RunKernel, enqueue({kKernel}));
  PM4_HOOK(clEnqueueNativeKernel, Plain, enqueue({{Pointer, "user_func"}, kSkip, kSkip, kSkip, kSkip, kSkip}));
  PM4_HOOK(clEnqueueMarkerWithWaitList, Plain, enqueue({}));
  PM4_HOOK(clEnqueueBarrierWithWaitList, Plain, enqueue({}));
  PM4_HOOK(clEnqueueMarker, Plain, {kQueue, {NewEvent, "event"}});
  PM4_HOOK(clEnqueueBarrier, Plain, {kQueue});
  PM4_HOOK(clEnqueueWaitForEvents, Plain, {kQueue, kCount, {Events, "event_list"}});
  PM4_HOOK(clFlush, Plain, {kQueue});
  PM4_HOOK(clFinish, Finish, {kQueue});
  PM4_HOOK(clWaitForEvents, Wait, {kCount, {Events, "event_list"}});
}
// clang-format on

#undef PM4_HOOK

}  // namespace

void hook_functions(cl_icd_dispatch& layer) {
  hook_objects(layer);
  hook_programs(layer);
  hook_transfers(layer);
  hook_queues(layer);
}

}  // namespace pm4::opencl_layer
