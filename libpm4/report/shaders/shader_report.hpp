#pragma once

// `pm4 shaders`, as text and as JSON lines.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "analysis/kernels/kernels.hpp"
#include "analysis/shaders/disassembly.hpp"
#include "analysis/shaders/survey.hpp"
#include "analysis/state/point.hpp"
#include "support/output.hpp"

namespace pm4 {

struct ShaderQuery {
  Range submissions;
  // At most one of these four.
  std::optional<Point> at;
  std::optional<std::uint64_t> shader;
  std::optional<std::uint64_t> pipeline;
  std::string kernel;  ///< The name of an OpenCL kernel, which stands for its first dispatch.
  bool lists_uses = false;
  bool disassembles = false;
  bool shows_times = false;  ///< In the text of a pipeline. They differ from run to run.
};

/// Throws Error, before it writes anything, if the trace lacks what is asked for.
void write_shaders(Output& out, bool is_json, const Session& session, const ShaderQuery& query);

/// The pieces of that, in one format. Indices are those of the survey.
class ShaderPrinter {
 public:
  virtual ~ShaderPrinter() = default;

  /// With `bound`, as one draw or dispatch runs it.
  virtual void shader(std::size_t index, const BoundShader* bound) = 0;
  virtual void pipeline(std::size_t index, bool shows_spirv) = 0;
  /// As a line of a list, or as the heading of its shaders.
  virtual void use(const ShaderSurvey::Use& use, bool is_heading) = 0;
  /// Of the shader, or of a part of it at another address.
  virtual void code(std::size_t index, const Shader& part, const Disassembly& disassembly) = 0;
  /// `first` is the use that it is for, in a list. With `is_brief`, some of it may be left out.
  virtual void kernel_run(std::size_t index, const KernelRun& run, const ShaderSurvey::Use* first,
                          bool is_brief) = 0;
  virtual void accesses(const Work& work) = 0;
  /// Its compile chain.
  virtual void kernel(const Trace& trace, const Kernel& kernel) = 0;
  /// Of a dispatch that runs an OpenCL kernel.
  virtual void chains(const Trace& trace, const Work& work, const Kernel& kernel) = 0;
  virtual void totals() {}
};

std::unique_ptr<ShaderPrinter> json_shader_printer(Output& out, const ShaderSurvey& survey);

}  // namespace pm4
