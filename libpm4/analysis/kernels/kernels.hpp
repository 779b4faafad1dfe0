#pragma once

// The OpenCL kernels of a trace: what each was compiled to, and what each enqueue launched.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "analysis/shaders/survey.hpp"
#include "trace/calls/host_call.hpp"

namespace pm4 {

/// One function of one program, however many kernel objects were made of it.
struct Kernel {
  /// An implementation may compile a kernel several times, as for each size of workgroup.
  struct Code {
    ShaderSurvey::Use first_use;
    std::uint64_t dispatches = 0;
  };

  const api::HostCall* first_enqueue = nullptr;
  std::uint64_t enqueues = 0;
  std::vector<Code> codes;
  /// The median of Ties::OfCall::busy_ns over the enqueues after the first.
  std::optional<std::uint64_t> later_busy_ns;
};

/// Takes the uses of survey_shaders().
class KernelSurvey {
 public:
  explicit KernelSurvey(const Trace& trace);

  void add(const ShaderSurvey::Use& use);
  /// In the order of their first enqueue. Those that launched nothing in the survey have no code.
  const std::vector<Kernel>& kernels() const { return kernels_; }
  /// Null unless that is the enqueue of one.
  const Kernel* find(const api::HostCall* enqueue) const {
    const auto found = kernel_of_enqueue_.find(enqueue);
    return found == kernel_of_enqueue_.end() ? nullptr : &kernels_[found->second];
  }

 private:
  std::vector<Kernel> kernels_;
  std::map<const api::HostCall*, std::size_t> kernel_of_enqueue_;
  std::map<std::tuple<std::size_t, std::optional<std::size_t>, std::size_t>, std::size_t> codes_;
};

/// Whether the implementation was making a pipeline while it worked on an enqueue or, where callbacks do not
/// show when that was, after the enqueue began.
bool is_compiled_for(const Trace& trace, const api::HostCall& enqueue, const PipelineSource& pipeline);

/// The arguments of kernels at some of their dispatches, with one walk of each submission.
std::map<PacketId, std::vector<opencl::Argument>> arguments_at(const Session& session,
                                                               const std::vector<PacketId>& dispatches);

}  // namespace pm4
