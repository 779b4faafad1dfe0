// Barriers whose packets are known from RADV's source, each under a label and followed by a dispatch.

#include "sample.hpp"

namespace {

struct Masks {
  VkPipelineStageFlags2 source_stages;
  VkAccessFlags2 source_access;
  VkPipelineStageFlags2 destination_stages;
  VkAccessFlags2 destination_access;
};

constexpr VkPipelineStageFlags2 kTop = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT;
constexpr VkPipelineStageFlags2 kBottom = VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;
constexpr VkPipelineStageFlags2 kAll = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
constexpr VkPipelineStageFlags2 kCompute = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
constexpr Masks kExecution{kCompute, 0, kCompute, 0};
constexpr Masks kNothing{kTop, 0, kBottom, 0};
constexpr Masks kUniform{kTop, 0, kCompute, VK_ACCESS_2_UNIFORM_READ_BIT};
constexpr Masks kColour{VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT,
                        VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT, kCompute, 0};
constexpr Masks kStorage{kCompute, VK_ACCESS_2_SHADER_WRITE_BIT, kCompute, VK_ACCESS_2_SHADER_READ_BIT};

/// Holds a VkDependencyInfo of one memory barrier.
struct Dependency {
  explicit Dependency(const Masks& masks)
      : memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
               nullptr,
               masks.source_stages,
               masks.source_access,
               masks.destination_stages,
               masks.destination_access} {}

  VkMemoryBarrier2 memory;
  VkDependencyInfo info{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &memory};
};

}  // namespace

int main() {
  sample::Context vk{"known_barriers"};
  const sample::Buffer data = vk.buffer(sample::kGroupSize, "data");
  const sample::Pipeline add = vk.add_pipeline();
  VkDescriptorSet set = vk.descriptor_set(add, {data, data, data});
  VkEvent event = vk.event("split");
  const VkQueryPoolCreateInfo query_info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                         .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                         .queryCount = 1};
  VkQueryPool queries;
  sample::check(vkCreateQueryPool(vk.device, &query_info, nullptr, &queries), "vkCreateQueryPool");
  vk.own(vkDestroyQueryPool, queries);

  VkCommandBuffer commands = VK_NULL_HANDLE;
  const auto dispatch = [&] { sample::record_add(commands, add, set, sample::kGroupSize); };
  const auto barriers = [&](const char* label, std::initializer_list<Masks> all) {
    vk.begin_label(commands, label);
    for (const Masks& masks : all) {
      const Dependency dependency{masks};
      vkCmdPipelineBarrier2(commands, &dependency.info);
    }
    vk.end_label(commands);
  };
  const auto step = [&](const char* label, std::initializer_list<Masks> all) {
    barriers(label, all);
    dispatch();
  };

  commands = vk.begin(vk.graphics.pool);
  dispatch();
  step("execution", {kExecution});
  step("storage", {kStorage});
  step("uniform", {kUniform});
  step("nothing", {kNothing});
  step("vertex", {{VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT, 0, kCompute, 0}});
  step("fragment", {{VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT, 0, kCompute, 0}});
  step("colour", {kColour});
  step("depth", {{VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT, VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT,
                  kCompute, 0}});
  step("all", {{kAll, 0, kAll, 0}});
  step("merged", {kExecution, kNothing, {kCompute, 0, kBottom, 0}, kUniform});

  step("bystander", {kColour, kUniform, kExecution});

  barriers("timestamp", {kExecution});
  vkCmdWriteTimestamp2(commands, kBottom, queries, 0);
  dispatch();

  const Dependency split{kExecution};
  vk.begin_label(commands, "event");
  vkCmdSetEvent2(commands, event, &split.info);
  dispatch();
  vkCmdWaitEvents2(commands, 1, &event, &split.info);
  dispatch();
  vkCmdResetEvent2(commands, event, kTop);
  vk.end_label(commands);

  barriers("last", {kExecution});
  vk.run(vk.graphics, commands);

  commands = vk.begin(vk.compute.pool);
  dispatch();
  step("compute queue", {{kAll, VK_ACCESS_2_MEMORY_WRITE_BIT, kAll, VK_ACCESS_2_MEMORY_READ_BIT}});
  vk.run(vk.compute, commands);
}
