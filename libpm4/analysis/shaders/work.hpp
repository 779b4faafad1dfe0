#pragma once

// All that is known of the shaders of one draw or dispatch. The results own their data.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/kernel_run/kernel_run.hpp"
#include "analysis/shaders/indirect.hpp"
#include "analysis/shaders/reader.hpp"
#include "analysis/shaders/spirv.hpp"
#include "api/opencl/arguments.hpp"
#include "api/vulkan/radv_user_data.hpp"
#include "cp/work/access.hpp"

namespace pm4 {

/// The compile chain: what a Vulkan pipeline was made from, and when. Shader objects that are bound together
/// count as one, with the handle and times of the one that was created last.
struct PipelineSource {
  struct Module {
    std::string stage;            ///< "vertex", "fragment", "compute" and so on.
    std::uint32_t stage_bit = 0;  ///< As in VkShaderStageFlagBits.
    std::string entry_point;
    std::optional<SpirvModule> spirv;          ///< Empty if the program gave only an identifier.
    std::optional<std::uint64_t> duration_ns;  ///< Of making its VkShaderModule, if it has one.
  };

  std::uint64_t handle = 0;
  std::string name;              ///< The debug name. It is the user's.
  std::uint64_t created_ns = 0;  ///< On CLOCK_MONOTONIC.
  /// From then to the vkQueueSubmit of the work at hand or, in a survey, of its first use.
  std::optional<std::uint64_t> lead_ns;
  std::uint64_t duration_ns = 0;
  std::uint64_t made_together = 1;  ///< How many pipelines share that duration.
  std::vector<Module> modules;
  vulkan::PipelineLayout layout;  ///< It lives as long as the trace.
};

/// Where a draw or dispatch stands in the submit chain.
struct WorkOrigin {
  PacketId id;
  std::string_view packet;  ///< Its name.
  bool is_dispatch = false;
  std::optional<std::uint64_t> call;  ///< A api::CallId.
  std::string_view call_name;         ///< Lives as long as the trace.
  Evidence call_evidence = Evidence::Inferred;
  bool is_internal = false;                ///< The driver's own, so it has no pipeline of the program.
  const api::HostCall* enqueue = nullptr;  ///< Of the OpenCL kernel that it runs.
  Evidence enqueue_evidence = Evidence::Inferred;

  static WorkOrigin of(const Step& step, const CallMapping& mapping);
};

struct BoundShader {
  Shader shader;
  std::vector<std::string> sources;  ///< The PipelineSource::Module::stage of each module that it runs.
  std::vector<UserData> user_data;
  /// Code that the user data points at: the body after a prolog, or an epilog. Always inferred.
  std::vector<Shader> parts;
  ShaderLoads loads;  ///< Those of its parts included.
};

struct Work {
  WorkOrigin origin;
  std::optional<Grid> grid;  ///< For a dispatch.
  std::optional<IndirectWork> indirect;
  std::vector<BoundShader> shaders;  ///< In the order of the hardware's stages.
  std::optional<PipelineSource> pipeline;
  std::vector<opencl::Argument> arguments;  ///< Of an OpenCL kernel.
  // work_at() finds these, but inspect() does not.
  WorkAccesses accesses;
  std::vector<Located> access_places;  ///< The resource of each.
  std::optional<KernelRun> kernel;
};

/// The draw or dispatch at a packet or, failing that, the next in its submission or else the last. Empty if
/// the submission has none. It walks the trace up to there, and throws Error as a walk does.
std::optional<Work> work_at(const Session& session, PacketId at);

/// Inspects the work of one submission, best in the order of the walk. Each step is one for which is_work()
/// holds.
class WorkInspector {
 public:
  /// All of these outlive it. `mapping` may be empty.
  WorkInspector(const Session& session, std::size_t submission, const Contents& contents,
                const CallMapping& mapping);

  /// `state` is that after the step.
  Work inspect(const Step& step, const RegisterState& state);
  /// `index_base` is that of Base::Indices.
  void find_accesses(Work& work, const Step& step, const RegisterState& state,
                     std::optional<Address> index_base = {}) const;
  /// Null for the driver's own work, and where it is not known. It reads the SPIR-V.
  const PipelineSource* pipeline_at(const Step& step);
  /// What tells that pipeline from others: its object, or its shader objects. Empty where that is null.
  using PipelineKey = std::vector<const api::Object*>;
  const PipelineKey& pipeline_key_at(const Step& step);
  /// Empty for a draw, and if the input lacks the code.
  std::optional<KernelRun> kernel_at(const Step& step, const RegisterState& state,
                                     KernelBudget& budget) const;
  CodeCache& code() { return code_; }
  IndirectSizes& indirect_sizes() { return indirect_sizes_; }

 private:
  void add_user_data(BoundShader& bound, const Step& step, const RegisterState& state,
                     const radv::ShaderInputs& inputs);

  const Trace& trace_;
  const Resources& resources_;
  const Contents& contents_;
  const CallMapping& mapping_;
  vulkan::BoundState bound_;
  IndirectSizes indirect_sizes_;
  CodeCache code_;
  PipelineKey key_;
  std::map<PipelineKey, PipelineSource> pipelines_;
};

}  // namespace pm4
