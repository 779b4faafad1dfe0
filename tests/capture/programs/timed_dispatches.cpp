// Usage: timed_dispatches DISPATCHES SUBMISSIONS [random]
//
// Records that many dispatches, each of another size, over that many submissions of one command buffer.
// Random sizes do not compress, and only a virtual device can take them.
// Prints the seconds of CPU time that recording and submitting took.

#include <cstdio>
#include <ctime>
#include <random>
#include <string>

#include "sample.hpp"

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const auto dispatches = static_cast<std::uint32_t>(std::stoul(argv[1]));
  const auto submissions = static_cast<std::uint32_t>(std::stoul(argv[2]));
  sample::Context vk{"timed_dispatches"};
  const sample::Buffer values = vk.buffer(sample::kGroupSize, "values");
  const sample::Pipeline add = vk.add_pipeline();
  VkDescriptorSet set = vk.descriptor_set(add, {values, values, values});
  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};

  std::minstd_rand random;
  const std::clock_t start = std::clock();
  for (std::uint32_t done = 0, submitted = 0; submitted < submissions; ++submitted) {
    if (submitted > 0) sample::check(vkBeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
    sample::record_add(commands, add, set, sample::kGroupSize);
    for (std::uint32_t i = 1; i < dispatches / submissions; ++i, ++done) {
      if (argc > 3) {
        vkCmdDispatch(commands, random(), random(), random());
      } else {
        vkCmdDispatch(commands, 1 + done % 1000, 1 + done / 1000, 1);
      }
    }
    sample::check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
    sample::check(vkQueueSubmit(vk.graphics.handle, 1, &submit, VK_NULL_HANDLE), "vkQueueSubmit");
    sample::check(vkQueueWaitIdle(vk.graphics.handle), "vkQueueWaitIdle");
  }
  std::printf("%.6f\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}
