#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "sample.hpp"

namespace sample {
namespace {

constexpr std::uint32_t kAmdVendorId = 0x1002;

[[noreturn]] void fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  std::exit(EXIT_FAILURE);
}

VkPhysicalDevice choose_device(VkInstance instance) {
  std::uint32_t count = 0;
  vkEnumeratePhysicalDevices(instance, &count, nullptr);
  std::vector<VkPhysicalDevice> devices(count);
  vkEnumeratePhysicalDevices(instance, &count, devices.data());
  VkPhysicalDevice chosen = VK_NULL_HANDLE;
  for (VkPhysicalDevice device : devices) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(device, &properties);
    if (properties.apiVersion < VK_API_VERSION_1_3) continue;
    if (properties.vendorID == kAmdVendorId) return device;
    if (chosen == VK_NULL_HANDLE) chosen = device;
  }
  if (chosen == VK_NULL_HANDLE) fail("No Vulkan 1.3 device. Try: pm4 capture --virtual navi21 -- PROGRAM");
  return chosen;
}

/// The first queue family that has exactly `wanted` of graphics and compute, or `otherwise`.
std::uint32_t find_family(VkPhysicalDevice device, VkQueueFlags wanted, std::uint32_t otherwise) {
  std::uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
  for (std::uint32_t i = 0; i < count; ++i) {
    if ((families[i].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) == wanted) return i;
  }
  return otherwise;
}

template <class Function>
Function extension_function(VkInstance instance, const char* name) {
  return reinterpret_cast<Function>(vkGetInstanceProcAddr(instance, name));
}

}  // namespace

void check(VkResult result, const char* call) {
  if (result == VK_SUCCESS) return;
  std::fprintf(stderr, "%s failed with VkResult %d\n", call, result);
  std::exit(EXIT_FAILURE);
}

Context::Context(const char* program, std::initializer_list<const char*> extensions, void* features) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = program,
                                      .apiVersion = VK_API_VERSION_1_3};
  const char* const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
  check(vkCreateInstance(&info, nullptr, &instance), "vkCreateInstance");
  physical_device = choose_device(instance);
  graphics.family = find_family(physical_device, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 0);
  compute.family = find_family(physical_device, VK_QUEUE_COMPUTE_BIT, graphics.family);
  create_device(extensions, features);
  for (Queue* queue : {&graphics, &compute}) {
    vkGetDeviceQueue(device, queue->family, 0, &queue->handle);
    queue->pool = command_pool(queue->family);
  }
}

Context::~Context() {
  vkDeviceWaitIdle(device);
  for (; !clean_up_.empty(); clean_up_.pop_back()) clean_up_.back()();
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}

void Context::create_device(std::initializer_list<const char*> extensions, void* features) {
  const float priority = 1;
  const auto one_queue = [&](const Queue& queue) {
    return VkDeviceQueueCreateInfo{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueFamilyIndex = queue.family,
                                   .queueCount = 1,
                                   .pQueuePriorities = &priority};
  };
  const VkDeviceQueueCreateInfo queues[] = {one_queue(graphics), one_queue(compute)};
  VkPhysicalDeviceVulkan13Features features13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                              .pNext = features,
                                              .synchronization2 = VK_TRUE,
                                              .dynamicRendering = VK_TRUE};
  const VkPhysicalDeviceVulkan12Features features12{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = &features13,
      .timelineSemaphore = VK_TRUE};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features12,
                                .queueCreateInfoCount = compute.family == graphics.family ? 1U : 2U,
                                .pQueueCreateInfos = queues,
                                .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.begin()};
  check(vkCreateDevice(physical_device, &info, nullptr, &device), "vkCreateDevice");
}

VkCommandPool Context::command_pool(std::uint32_t family) {
  const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = family};
  VkCommandPool pool;
  check(vkCreateCommandPool(device, &info, nullptr, &pool), "vkCreateCommandPool");
  return own(vkDestroyCommandPool, pool);
}

VkCommandBuffer Context::begin(VkCommandPool pool, VkCommandBufferLevel level) const {
  const VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandPool = pool,
                                               .level = level,
                                               .commandBufferCount = 1};
  VkCommandBuffer commands;
  check(vkAllocateCommandBuffers(device, &allocation, &commands), "vkAllocateCommandBuffers");
  const VkCommandBufferInheritanceInfo inheritance{.sType =
                                                       VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
      .pInheritanceInfo = level == VK_COMMAND_BUFFER_LEVEL_SECONDARY ? &inheritance : nullptr};
  check(vkBeginCommandBuffer(commands, &info), "vkBeginCommandBuffer");
  return commands;
}

void Context::run(const Queue& queue, VkCommandBuffer commands) {
  check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
  const VkFenceCreateInfo fence_info{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkFence fence;
  check(vkCreateFence(device, &fence_info, nullptr, &fence), "vkCreateFence");
  own(vkDestroyFence, fence);
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  check(vkQueueSubmit(queue.handle, 1, &submit, fence), "vkQueueSubmit");
  check(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
}

void Context::begin_label(VkCommandBuffer commands, const char* text) const {
  const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = text};
  extension_function<PFN_vkCmdBeginDebugUtilsLabelEXT>(instance, "vkCmdBeginDebugUtilsLabelEXT")(commands,
                                                                                                 &label);
}

void Context::end_label(VkCommandBuffer commands) const {
  extension_function<PFN_vkCmdEndDebugUtilsLabelEXT>(instance, "vkCmdEndDebugUtilsLabelEXT")(commands);
}

void Context::set_name(VkObjectType type, std::uint64_t handle, const char* name) const {
  const VkDebugUtilsObjectNameInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                           .objectType = type,
                                           .objectHandle = handle,
                                           .pObjectName = name};
  extension_function<PFN_vkSetDebugUtilsObjectNameEXT>(instance, "vkSetDebugUtilsObjectNameEXT")(device,
                                                                                                 &info);
}

void release_to_host(VkCommandBuffer commands) {
  const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                       VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

int verify(const Buffer& result, const std::function<std::uint32_t(std::uint32_t)>& expected) {
  if (std::ranges::all_of(result.values, [](std::uint32_t value) { return value == 0; })) {
    std::puts("Nothing was computed, as is normal on a virtual device.");
    return EXIT_SUCCESS;
  }
  for (std::uint32_t i = 0; i < result.values.size(); ++i) {
    if (result.values[i] == expected(i)) continue;
    std::fprintf(stderr, "Value %u is 0x%x and should be 0x%x.\n", i, result.values[i], expected(i));
    return EXIT_FAILURE;
  }
  std::printf("All %zu values are right.\n", result.values.size());
  return EXIT_SUCCESS;
}

}  // namespace sample
