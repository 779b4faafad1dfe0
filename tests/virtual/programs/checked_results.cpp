// Valid Vulkan whose results need no shader. It prints the name of each check that passes, and ends at the
// first that fails. Any real GPU passes them too.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "sample.hpp"

namespace {

using sample::check;
using namespace std::chrono_literals;

constexpr VkPipelineStageFlags kAll = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkQueryResultFlags kWait = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT;

void expect(bool holds, const char* what) {
  std::printf("%s%s\n", holds ? "" : "FAILED: ", what);
  if (!holds) std::exit(EXIT_FAILURE);
}

void barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier all{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                            .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                            .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, kAll, kAll, 0, 1, &all, 0, nullptr, 0, nullptr);
}

void update(VkCommandBuffer commands, VkBuffer buffer, std::uint32_t value) {
  vkCmdUpdateBuffer(commands, buffer, 0, sizeof value, &value);
}

/// Waits for point `after` of the timeline, and signals the next.
void submit(VkQueue queue, VkCommandBuffer commands, VkSemaphore timeline, std::uint64_t after) {
  check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
  const std::uint64_t next = after + 1;
  const VkTimelineSemaphoreSubmitInfo points{
      VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1, &after, 1, &next};
  const VkSubmitInfo info{
      VK_STRUCTURE_TYPE_SUBMIT_INFO, &points, 1, &timeline, &kAll, 1, &commands, 1, &timeline};
  check(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
}

VkResult wait_for(VkDevice device, VkSemaphore timeline, std::uint64_t point,
                  std::uint64_t timeout = UINT64_MAX) {
  const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &point};
  return vkWaitSemaphores(device, &info, timeout);
}

void check_events(sample::Context& vk, const sample::Queue& queue) {
  const sample::Buffer values = vk.buffer(sample::kGroupSize, "values");
  const sample::Buffer mark = vk.buffer(1, "mark");
  const sample::Pipeline add = vk.add_pipeline();
  VkEvent set = vk.event("set");
  VkEvent reset = vk.event("reset");
  VkEvent late = vk.event("late");
  vkSetEvent(vk.device, reset);
  VkCommandBuffer commands = vk.begin(queue.pool);
  sample::record_add(commands, add, vk.descriptor_set(add, {values, values, values}), sample::kGroupSize);
  vkCmdSetEvent(commands, set, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
  vkCmdResetEvent(commands, reset, kAll);
  vkCmdWaitEvents(commands, 1, &late, VK_PIPELINE_STAGE_HOST_BIT, kAll, 0, nullptr, 0, nullptr, 0, nullptr);
  update(commands, mark.handle, 7);
  sample::release_to_host(commands);
  VkSemaphore timeline = vk.timeline_semaphore("done");
  submit(queue.handle, commands, timeline, 0);
  expect(wait_for(vk.device, timeline, 1, 400'000'000) == VK_TIMEOUT && mark.values[0] == 0,
         "an event holds the queue");
  vkSetEvent(vk.device, late);
  expect(wait_for(vk.device, timeline, 1) == VK_SUCCESS && mark.values[0] == 7,
         "the host sets an event late");
  expect(vkGetEventStatus(vk.device, set) == VK_EVENT_SET &&
             vkGetEventStatus(vk.device, reset) == VK_EVENT_RESET,
         "events");
}

/// RADV leaves larger ones to a shader.
void check_transfers(sample::Context& vk, const sample::Queue& queue) {
  std::array<std::uint32_t, 600> data{};
  std::iota(data.begin(), data.end(), 1);
  const sample::Buffer first = vk.buffer(data.size(), "first");
  const sample::Buffer second = vk.buffer(data.size(), "second");
  VkCommandBuffer commands = vk.begin(queue.pool);
  vkCmdUpdateBuffer(commands, first.handle, 0, 40, data.data());
  vkCmdUpdateBuffer(commands, first.handle, 40, sizeof data - 40, &data[10]);
  vkCmdFillBuffer(commands, second.handle, 0, VK_WHOLE_SIZE, 9);
  barrier(commands);
  const VkBufferCopy region{4, 8, 400};
  vkCmdCopyBuffer(commands, first.handle, second.handle, 1, &region);
  sample::release_to_host(commands);
  vk.run(queue, commands);
  expect(std::ranges::equal(first.values, data), "vkCmdUpdateBuffer");
  expect(std::ranges::equal(second.values.subspan(2, 100), first.values.subspan(1, 100)) &&
             second.values[1] == 9 && second.values[102] == 9,
         "fill and copy");
}

VkQueryPool query_pool(sample::Context& vk, VkQueryType type, std::uint32_t count) {
  const VkQueryPoolCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
      .queryType = type,
      .queryCount = count,
      .pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
  VkQueryPool pool{};
  check(vkCreateQueryPool(vk.device, &info, nullptr, &pool), "vkCreateQueryPool");
  return vk.own(vkDestroyQueryPool, pool);
}

void check_timestamps(sample::Context& vk, const sample::Queue& queue) {
  VkQueryPool pool = query_pool(vk, VK_QUERY_TYPE_TIMESTAMP, 2);
  const auto start = std::chrono::steady_clock::now();
  for (const std::uint32_t query : {0, 1}) {
    VkCommandBuffer commands = vk.begin(queue.pool);
    vkCmdResetQueryPool(commands, pool, query, 1);
    vkCmdWriteTimestamp(commands,
                        query == 0 ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                        pool, query);
    vk.run(queue, commands);
    std::this_thread::sleep_for(20ms);
  }
  std::array<std::uint64_t, 2> ticks{};
  check(vkGetQueryPoolResults(vk.device, pool, 0, 2, sizeof ticks, ticks.data(), 8, kWait),
        "vkGetQueryPoolResults");
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(vk.physical_device, &properties);
  const std::chrono::duration<double, std::nano> between{static_cast<double>(ticks[1] - ticks[0]) *
                                                         properties.limits.timestampPeriod};
  expect(between > 19ms && between < std::chrono::steady_clock::now() - start, "timestamps");
}

void check_counting_query(sample::Context& vk, VkQueryType type, const char* name) {
  VkQueryPool pool = query_pool(vk, type, 1);
  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  vkCmdResetQueryPool(commands, pool, 0, 1);
  vkCmdBeginQuery(commands, pool, 0, 0);
  vkCmdEndQuery(commands, pool, 0);
  vkCmdCopyQueryPoolResults(commands, pool, 0, 1, vk.buffer(2, "copied").handle, 0, 8, kWait);
  vk.run(vk.graphics, commands);
  std::uint64_t count = 1;
  expect(vkGetQueryPoolResults(vk.device, pool, 0, 1, 8, &count, 8, VK_QUERY_RESULT_64_BIT) == VK_SUCCESS &&
             count == 0,
         name);
}

void check_timeline(sample::Context& vk) {
  const sample::Buffer first = vk.buffer(1, "first");
  const sample::Buffer second = vk.buffer(1, "second");
  VkSemaphore timeline = vk.timeline_semaphore("order");
  VkCommandBuffer reader = vk.begin(vk.compute.pool);
  const VkBufferCopy region{0, 0, 4};
  vkCmdCopyBuffer(reader, first.handle, second.handle, 1, &region);
  sample::release_to_host(reader);
  submit(vk.compute.handle, reader, timeline, 2);
  VkCommandBuffer writer = vk.begin(vk.graphics.pool);
  update(writer, first.handle, 5);
  submit(vk.graphics.handle, writer, timeline, 1);
  expect(wait_for(vk.device, timeline, 2, 20'000'000) == VK_TIMEOUT && first.values[0] == 0,
         "a timeline holds both queues");
  const VkSemaphoreSignalInfo start{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline, 1};
  check(vkSignalSemaphore(vk.device, &start), "vkSignalSemaphore");
  expect(wait_for(vk.device, timeline, 3) == VK_SUCCESS && second.values[0] == 5,
         "a timeline orders two queues");
}

/// A second device, with one queue of the last family that can do `wanted` but not `unwanted`.
class OtherQueue {
 public:
  OtherQueue(VkPhysicalDevice physical, VkQueueFlags wanted, VkQueueFlags unwanted) : physical_(physical) {
    std::array<VkQueueFamilyProperties, 16> families{};
    std::uint32_t family = families.size();
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &family, families.data());
    while (family > 0 && (families[family - 1].queueFlags & (wanted | unwanted)) != wanted) --family;
    if (family-- == 0) return;
    const float priority = 1;
    const VkDeviceQueueCreateInfo one{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
    const VkPhysicalDeviceFeatures features{.sparseBinding =
                                                wanted == VK_QUEUE_SPARSE_BINDING_BIT ? VK_TRUE : VK_FALSE};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &one,
                                  .pEnabledFeatures = &features};
    check(vkCreateDevice(physical, &info, nullptr, &device), "vkCreateDevice");
    vkGetDeviceQueue(device, family, 0, &queue.handle);
    queue.family = family;
  }

  VkBuffer buffer(VkBufferCreateFlags flags) const {
    const VkBufferCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .flags = flags,
        .size = kSize,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer made{};
    check(vkCreateBuffer(device, &info, nullptr, &made), "vkCreateBuffer");
    return made;
  }

  VkDeviceMemory memory() const {
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(physical_, &types);
    VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = kSize};
    while ((types.memoryTypes[info.memoryTypeIndex].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) ==
           0)
      ++info.memoryTypeIndex;
    VkDeviceMemory made{};
    check(vkAllocateMemory(device, &info, nullptr, &made), "vkAllocateMemory");
    return made;
  }

  sample::Buffer mapped_buffer() const {
    VkBuffer made = buffer(0);
    VkDeviceMemory bound = memory();
    void* data = nullptr;
    check(vkBindBufferMemory(device, made, bound, 0), "vkBindBufferMemory");
    check(vkMapMemory(device, bound, 0, kSize, 0, &data), "vkMapMemory");
    return {made, {static_cast<std::uint32_t*>(data), kSize / 4}};
  }

  static constexpr VkDeviceSize kSize = 8 << 20;
  VkDevice device{};
  sample::Queue queue{};

 private:
  VkPhysicalDevice physical_;
};

void check_transfer_queue(VkPhysicalDevice physical) {
  OtherQueue sdma{physical, VK_QUEUE_TRANSFER_BIT, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT};
  if (sdma.device == VK_NULL_HANDLE) return;
  const sample::Buffer from = sdma.mapped_buffer();
  const sample::Buffer to = sdma.mapped_buffer();
  std::iota(from.values.begin(), from.values.end(), 0);
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = sdma.queue.family};
  check(vkCreateCommandPool(sdma.device, &pool, nullptr, &sdma.queue.pool), "vkCreateCommandPool");
  const VkCommandBufferAllocateInfo one{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = sdma.queue.pool,
                                        .commandBufferCount = 1};
  VkCommandBuffer commands{};
  check(vkAllocateCommandBuffers(sdma.device, &one, &commands), "vkAllocateCommandBuffers");
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
  const VkBufferCopy region{0, 0, OtherQueue::kSize};
  vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &region);
  barrier(commands);
  vkCmdFillBuffer(commands, to.handle, 4, 8, 77);
  update(commands, to.handle, 66);
  check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  check(vkQueueSubmit(sdma.queue.handle, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
  check(vkQueueWaitIdle(sdma.queue.handle), "vkQueueWaitIdle");
  expect(std::ranges::equal(to.values.first(3), std::array{66U, 77U, 77U}) &&
             std::ranges::equal(to.values.subspan(3), from.values.subspan(3)),
         "the transfer queue");
}

void check_sparse_queue(VkPhysicalDevice physical) {
  const OtherQueue sparse{physical, VK_QUEUE_SPARSE_BINDING_BIT, 0};
  if (sparse.device == VK_NULL_HANDLE) return;
  const VkSparseMemoryBind range{.size = OtherQueue::kSize, .memory = sparse.memory()};
  const VkSparseBufferMemoryBindInfo bind{sparse.buffer(VK_BUFFER_CREATE_SPARSE_BINDING_BIT), 1, &range};
  const VkBindSparseInfo info{
      .sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO, .bufferBindCount = 1, .pBufferBinds = &bind};
  check(vkQueueBindSparse(sparse.queue.handle, 1, &info, VK_NULL_HANDLE), "vkQueueBindSparse");
  expect(vkQueueWaitIdle(sparse.queue.handle) == VK_SUCCESS, "the sparse queue");
}

}  // namespace

int main() {
  VkPhysicalDeviceFeatures2 features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, nullptr, {.pipelineStatisticsQuery = VK_TRUE}};
  sample::Context vk{"checked_results", {}, &features};
  for (const sample::Queue& queue : {vk.graphics, vk.compute}) {
    check_events(vk, queue);
    check_transfers(vk, queue);
    check_timestamps(vk, queue);
  }
  check_counting_query(vk, VK_QUERY_TYPE_OCCLUSION, "an occlusion query");
  check_counting_query(vk, VK_QUERY_TYPE_PIPELINE_STATISTICS, "pipeline statistics");
  check_timeline(vk);
  check_transfer_queue(vk.physical_device);
  check_sparse_queue(vk.physical_device);
}
