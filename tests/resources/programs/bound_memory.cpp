// Buffers that share memory, are named late, are destroyed and are sparse. Each gets a marker, which shows
// its address in a packet.

#include <cstdlib>
#include <vector>

#include "sample.hpp"

namespace {

constexpr VkDeviceSize kSize = 4096;
constexpr VkDeviceSize kSparsePage = 65536;

struct Program {
  VkPhysicalDeviceFeatures2 features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                     .features = {.sparseBinding = VK_TRUE}};
  sample::Context vk{"bound_memory", {}, &features};

  VkDeviceMemory memory(VkDeviceSize size, const char* name) const {
    const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = size};
    VkDeviceMemory made;
    sample::check(vkAllocateMemory(vk.device, &info, nullptr, &made), "vkAllocateMemory");
    return vk.named(VK_OBJECT_TYPE_DEVICE_MEMORY, made, name);
  }

  /// Without memory it is sparse.
  VkBuffer buffer(VkDeviceMemory in, VkDeviceSize offset, VkDeviceSize size, const char* name) const {
    const VkBufferCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .flags = in == VK_NULL_HANDLE ? VkFlags{VK_BUFFER_CREATE_SPARSE_BINDING_BIT} : 0,
        .size = size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer made;
    sample::check(vkCreateBuffer(vk.device, &info, nullptr, &made), "vkCreateBuffer");
    if (name != nullptr) vk.named(VK_OBJECT_TYPE_BUFFER, made, name);
    const VkBindBufferMemoryInfo bind{VK_STRUCTURE_TYPE_BIND_BUFFER_MEMORY_INFO, nullptr, made, in, offset};
    if (in != VK_NULL_HANDLE) sample::check(vkBindBufferMemory2(vk.device, 1, &bind), "vkBindBufferMemory2");
    return made;
  }

  /// False if the graphics queue cannot.
  bool bind_page(VkBuffer sparse, VkDeviceMemory page) const {
    std::uint32_t count = vk.graphics.family + 1;
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(vk.physical_device, &count, families.data());
    if ((families.back().queueFlags & VK_QUEUE_SPARSE_BINDING_BIT) == 0) return false;
    const VkSparseMemoryBind bind{2 * kSparsePage, kSparsePage, page, kSparsePage};
    const VkSparseBufferMemoryBindInfo binds{sparse, 1, &bind};
    const VkBindSparseInfo info{
        .sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO, .bufferBindCount = 1, .pBufferBinds = &binds};
    sample::check(vkQueueBindSparse(vk.graphics.handle, 1, &info, VK_NULL_HANDLE), "vkQueueBindSparse");
    return vkQueueWaitIdle(vk.graphics.handle) == VK_SUCCESS;
  }
};

void mark(VkCommandBuffer commands, VkBuffer buffer, std::uint32_t number, VkDeviceSize offset = 16) {
  const std::uint32_t marker = 0xabcd0000 + number;
  vkCmdUpdateBuffer(commands, buffer, offset, sizeof marker, &marker);
}

}  // namespace

int main(int count, char** /*words*/) {
  Program program;
  sample::Context& vk = program.vk;
  VkDeviceMemory heap = program.memory(16 * kSize, "heap");
  VkBuffer a = program.buffer(heap, 0, kSize, "a");
  VkBuffer b = program.buffer(heap, kSize, kSize, "b");
  VkBuffer sum = program.buffer(heap, 2 * kSize, kSize, "sum");
  VkBuffer late = program.buffer(heap, 3 * kSize, kSize, nullptr);
  VkBuffer nameless = program.buffer(heap, 4 * kSize, kSize, nullptr);
  VkBuffer wide = program.buffer(heap, 6 * kSize, 2 * kSize, "wide");
  VkBuffer narrow = program.buffer(heap, 7 * kSize, kSize, "narrow");
  VkBuffer sparse = program.buffer(VK_NULL_HANDLE, 0, 4 * kSparsePage, "sparse");
  const bool is_bound = program.bind_page(sparse, program.memory(2 * kSparsePage, "pages"));
  const sample::Pipeline add = vk.add_pipeline();
  const auto add_into = [&](VkCommandBuffer commands, VkBuffer result) {
    const auto set = vk.descriptor_set(add, {sample::Buffer{a}, sample::Buffer{b}, sample::Buffer{result}});
    sample::record_add(commands, add, set, sample::kGroupSize);
  };

  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  std::uint32_t number = 0;
  for (VkBuffer buffer : {a, b, late, nameless, wide, narrow}) mark(commands, buffer, number++);
  if (is_bound) mark(commands, sparse, 6, 2 * kSparsePage);
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_SHADER_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1,
                       &barrier, 0, nullptr, 0, nullptr);
  add_into(commands, sum);
  vk.run(vk.graphics, commands);

  vkDestroyBuffer(vk.device, sum, nullptr);
  VkBuffer reused = program.buffer(heap, 2 * kSize, kSize, "reused");
  vk.named(VK_OBJECT_TYPE_BUFFER, b, "b again");
  commands = vk.begin(vk.graphics.pool);
  mark(commands, b, 7);
  add_into(commands, reused);
  vk.run(vk.graphics, commands);

  if (count > 1) {
    // The mistake that a hang report should name. Only a descriptor has the buffer, so the driver cannot
    // tell.
    VkDeviceMemory own = program.memory(kSize, "own");
    VkBuffer stale = program.buffer(own, 0, kSize, "stale");
    commands = vk.begin(vk.graphics.pool);
    add_into(commands, stale);
    vkDestroyBuffer(vk.device, stale, nullptr);
    vk.run(vk.graphics, commands);
    commands = vk.begin(vk.graphics.pool);
    mark(commands, a, 8);
    vkFreeMemory(vk.device, own, nullptr);
    vk.run(vk.graphics, commands);
  }
  if (count > 2) {
    // The same mistake in a packet, where check sees it.
    VkDeviceMemory own = program.memory(kSize, "own");
    commands = vk.begin(vk.graphics.pool);
    mark(commands, program.buffer(own, 0, kSize, "dangling"), 9);
    vkFreeMemory(vk.device, own, nullptr);
    vk.run(vk.graphics, commands);
  }
  vk.named(VK_OBJECT_TYPE_BUFFER, late, "late");
  std::_Exit(0);
}
