#pragma once

// The compile chain and the submit chain of an OpenCL kernel, as lines that the terminal and the viewer both
// show.

#include <span>

#include "analysis/kernels/fences.hpp"
#include "analysis/kernels/kernels.hpp"
#include "report/shaders/shader_view.hpp"
#include "support/json.hpp"

namespace pm4 {

/// `#16 clEnqueueNDRangeKernel`, as a link.
void add_host_call(ShaderLine& line, const api::HostCall& call, Evidence evidence = Evidence::Exact);
/// "4096 work-items in 64 x 1 x 1 workgroups of 64 x 1 x 1, 64 waves".
std::string describe_range(const api::HostCall& enqueue, const Grid& grid,
                           const std::optional<Extent>& workgroup);

// Each of these adds lines.

/// One step: a call that makes or builds a program, or makes a kernel.
void add_compile_call(ShaderLines& lines, const api::HostCall& call);
/// With all that it was compiled to.
void add_compile_chain(ShaderLines& lines, const Trace& trace, const Kernel& kernel,
                       const ShaderSurvey& survey);
/// As far as one dispatch shows it, with the kernel's source. Nothing unless it runs a kernel.
void add_compile_chain(ShaderLines& lines, const Trace& trace, const Work& work);
/// Its enqueue, its NDRange and its arguments. Nothing unless it runs a kernel.
void add_submit_chain(ShaderLines& lines, const Work& work);
void add_arguments(ShaderLines& lines, std::span<const opencl::Argument> arguments);
/// From the fence to the packet that signals it.
void add_completion(ShaderLines& lines, const Trace& trace, const Completion& completion);

void write_kernel_record(JsonWriter& json, const Trace& trace, const Kernel& kernel,
                         const ShaderSurvey& survey);
void write_argument_records(JsonWriter& json, const api::HostCall& enqueue,
                            std::span<const opencl::Argument> arguments);

}  // namespace pm4
