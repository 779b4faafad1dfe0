#include "api/opencl/calls.hpp"

#include <algorithm>
#include <utility>

namespace pm4::opencl {

using api::CallKind;

CallKind kind_of_call(std::string_view name) {
  // By the start of the name. The first that fits counts.
  constexpr std::pair<std::string_view, CallKind> kKinds[] = {
      {"clEnqueueNDRangeKernel", CallKind::Dispatch},
      {"clEnqueueTask", CallKind::Dispatch},
      {"clEnqueueMarker", CallKind::Other},
      {"clEnqueueBarrier", CallKind::Other},
      {"clEnqueueWaitForEvents", CallKind::Other},
      {"clEnqueueNativeKernel", CallKind::Other},
      {"clEnqueueSVMFree", CallKind::Other},
      {"clEnqueue", CallKind::Transfer},
      {"clSetKernelArg", CallKind::State},
      {"clFlush", CallKind::Submit},
      {"clReleaseCommandQueue", CallKind::Submit},
      {"clFinish", CallKind::HostWait},
      {"clWaitForEvents", CallKind::HostWait},
      {"clSetUserEventStatus", CallKind::HostSignal},
  };
  for (const auto& [start, kind] : kKinds) {
    if (name.starts_with(start)) return kind;
  }
  return CallKind::Other;
}

bool is_command(const api::HostCall& call) {
  return call.status == 0 && call.call.name().starts_with("clEnqueue");
}

bool waits(const api::HostCall& call) {
  if (call.call.kind() != CallKind::Transfer) return call.call.kind() == CallKind::HostWait;
  bool blocks = false;
  call.call.args().for_each_member([&](std::string_view name, const api::Value& value) {
    blocks |= name.starts_with("blocking_") && value.number() != 0;
  });
  return blocks;
}

bool is_in_compile_chain(const api::HostCall& call) {
  const std::string_view name = call.call.name();
  return name.find("Program") != std::string_view::npos || name == "clCreateKernel" ||
         name == "clCloneKernel";
}

std::string_view name_of_status(std::int32_t status) {
  // clang-format off
  constexpr std::string_view kFailures[] = {
      "DEVICE_NOT_FOUND", "DEVICE_NOT_AVAILABLE", "COMPILER_NOT_AVAILABLE", "MEM_OBJECT_ALLOCATION_FAILURE",
      "OUT_OF_RESOURCES", "OUT_OF_HOST_MEMORY", "PROFILING_INFO_NOT_AVAILABLE", "MEM_COPY_OVERLAP",
      "IMAGE_FORMAT_MISMATCH", "IMAGE_FORMAT_NOT_SUPPORTED", "BUILD_PROGRAM_FAILURE", "MAP_FAILURE",
      "MISALIGNED_SUB_BUFFER_OFFSET", "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
      "COMPILE_PROGRAM_FAILURE", "LINKER_NOT_AVAILABLE", "LINK_PROGRAM_FAILURE", "DEVICE_PARTITION_FAILED",
      "KERNEL_ARG_INFO_NOT_AVAILABLE"};
  constexpr std::string_view kMistakes[] = {
      "INVALID_VALUE", "INVALID_DEVICE_TYPE", "INVALID_PLATFORM", "INVALID_DEVICE", "INVALID_CONTEXT",
      "INVALID_QUEUE_PROPERTIES", "INVALID_COMMAND_QUEUE", "INVALID_HOST_PTR", "INVALID_MEM_OBJECT",
      "INVALID_IMAGE_FORMAT_DESCRIPTOR", "INVALID_IMAGE_SIZE", "INVALID_SAMPLER", "INVALID_BINARY",
      "INVALID_BUILD_OPTIONS", "INVALID_PROGRAM", "INVALID_PROGRAM_EXECUTABLE", "INVALID_KERNEL_NAME",
      "INVALID_KERNEL_DEFINITION", "INVALID_KERNEL", "INVALID_ARG_INDEX", "INVALID_ARG_VALUE",
      "INVALID_ARG_SIZE", "INVALID_KERNEL_ARGS", "INVALID_WORK_DIMENSION", "INVALID_WORK_GROUP_SIZE",
      "INVALID_WORK_ITEM_SIZE", "INVALID_GLOBAL_OFFSET", "INVALID_EVENT_WAIT_LIST", "INVALID_EVENT",
      "INVALID_OPERATION", "INVALID_GL_OBJECT", "INVALID_BUFFER_SIZE", "INVALID_MIP_LEVEL",
      "INVALID_GLOBAL_WORK_SIZE", "INVALID_PROPERTY", "INVALID_IMAGE_DESCRIPTOR",
      "INVALID_COMPILER_OPTIONS", "INVALID_LINKER_OPTIONS", "INVALID_DEVICE_PARTITION_COUNT",
      "INVALID_PIPE_SIZE", "INVALID_DEVICE_QUEUE", "INVALID_SPEC_ID", "MAX_SIZE_RESTRICTION_EXCEEDED"};
  // clang-format on
  constexpr std::int64_t kFirstMistake = 30;
  const std::int64_t code = -std::int64_t{status};
  if (code >= 1 && code <= std::ssize(kFailures)) return kFailures[code - 1];
  return code >= kFirstMistake && code - kFirstMistake < std::ssize(kMistakes)
             ? kMistakes[code - kFirstMistake]
             : "";
}

const api::HostCall* maker_of(const api::Value& handle) {
  const api::Object* const object = handle.object();
  return object == nullptr ? nullptr : object->call;
}

NdRange NdRange::of(const api::HostCall& enqueue) {
  const api::Value args = enqueue.call.args();
  if (!args["work_dim"]) return {.local = Sizes{1, 1, 1}};  // A task.
  NdRange range{static_cast<std::uint32_t>(std::clamp<std::uint64_t>(args["work_dim"].number(), 1, 3))};
  const api::Value global = args["global_work_size"];
  const api::Value local = args["local_work_size"];
  Sizes size{1, 1, 1};
  for (std::size_t axis = 0; axis < range.dimensions; ++axis) {
    range.global[axis] = global.at(axis).number();
    size[axis] = local.at(axis).number();
  }
  if (std::ranges::count(size, 0) == 0) range.local = size;
  return range;
}

NdRange::Sizes NdRange::workgroups(const Sizes& size) const {
  Sizes groups{};
  for (std::size_t axis = 0; axis < groups.size(); ++axis) {
    if (size[axis] != 0) groups[axis] = global[axis] / size[axis] + (global[axis] % size[axis] == 0 ? 0 : 1);
  }
  return groups;
}

const api::HostCall* origin_of_kernel(const api::HostCall& enqueue) {
  constexpr int kMostClones = 1024;
  const api::HostCall* maker = maker_of(enqueue.call.args()["kernel"]);
  for (int clones = 0; maker != nullptr && maker->call.name() == "clCloneKernel"; ++clones)
    maker = clones < kMostClones ? maker_of(maker->call.args()["source_kernel"]) : nullptr;
  return maker;
}

}  // namespace pm4::opencl
