// Makes the driver do each job that a helper does, in a submission of its own, and prints the queue and the
// name of each. A top-of-pipe timestamp, which is a COPY_DATA, stands before the job. After it an event
// is reset, which makes the driver write any pending flush and then a WRITE_DATA.

#include <cstdio>

#include "sample.hpp"

namespace {

struct Barrier {
  const char* name;
  bool needs_graphics;
  VkPipelineStageFlags2 stage;
  VkAccessFlags2 from;
  VkAccessFlags2 to;
};

constexpr VkPipelineStageFlags2 kCompute = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
constexpr VkPipelineStageFlags2 kColour = VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;
constexpr VkAccessFlags2 kStorageWrite = VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT;
constexpr VkAccessFlags2 kUniformRead = VK_ACCESS_2_UNIFORM_READ_BIT;
constexpr VkAccessFlags2 kColourWrite = VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT;
constexpr VkAccessFlags2 kFeedbackWrite = VK_ACCESS_2_TRANSFORM_FEEDBACK_WRITE_BIT_EXT;

constexpr Barrier kBarriers[] = {
    {"dispatches", false, kCompute, 0, 0},
    {"uniform", false, kCompute, 0, kUniformRead},
    {"storage", false, kCompute, kStorageWrite, 0},
    {"storage_to_uniform", false, kCompute, kStorageWrite, kUniformRead},
    {"vertices", true, VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT, 0, 0},
    {"pixels", true, VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT, 0, 0},
    {"feedback", true, VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT, kFeedbackWrite, 0},
    {"feedback_to_uniform", true, VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT, kFeedbackWrite,
     kUniformRead},
    {"colour", true, kColour, kColourWrite, 0},
    {"colour_to_uniform", true, kColour, kColourWrite, kUniformRead},
    {"depth", true, VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT,
     VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT, 0},
    {"everything", true, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, VK_ACCESS_2_MEMORY_WRITE_BIT, 0},
};

void record_barrier(VkCommandBuffer commands, const Barrier& barrier) {
  const VkMemoryBarrier2 memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                .srcStageMask = barrier.stage,
                                .srcAccessMask = barrier.from,
                                .dstStageMask = kCompute,
                                .dstAccessMask = barrier.to};
  const VkDependencyInfo info{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &memory};
  vkCmdPipelineBarrier2(commands, &info);
}

void run_jobs(sample::Context& vk, const sample::Queue& queue, bool is_graphics) {
  const VkQueryPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = 2};
  VkQueryPool pool{};
  sample::check(vkCreateQueryPool(vk.device, &pool_info, nullptr, &pool), "vkCreateQueryPool");
  vk.own(vkDestroyQueryPool, pool);
  VkEvent event = vk.event("event");

  const auto job = [&](const char* name, const std::function<void(VkCommandBuffer)>& record) {
    VkCommandBuffer commands = vk.begin(queue.pool);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    record(commands);
    vkCmdResetEvent(commands, event, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
    vk.run(queue, commands);
    std::printf("job %s %s\n", is_graphics ? "gfx" : "compute", name);
  };
  constexpr VkPipelineStageFlags kBottom = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
  job("fence", [&](VkCommandBuffer commands) { vkCmdSetEvent(commands, event, kBottom); });
  job("timestamp", [&](VkCommandBuffer commands) {
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 1);
  });
  sample::check(vkSetEvent(vk.device, event), "vkSetEvent");
  job("wait", [&](VkCommandBuffer commands) {
    vkCmdWaitEvents(commands, 1, &event, kBottom, kBottom, 0, nullptr, 0, nullptr, 0, nullptr);
  });
  for (const Barrier& barrier : kBarriers) {
    if (is_graphics || !barrier.needs_graphics)
      job(barrier.name, [&](VkCommandBuffer commands) { record_barrier(commands, barrier); });
  }
}

}  // namespace

int main() {
  sample::Context vk{"radv_intents"};
  run_jobs(vk, vk.graphics, true);
  if (vk.compute.family != vk.graphics.family) run_jobs(vk, vk.compute, false);
}
