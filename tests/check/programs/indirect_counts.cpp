// Indirect work whose sizes the CPU, a shader and a packet write, in nested labels and with nameless objects.
// The last dispatch lacks its barrier. The argument is a number of buffers to make first, which moves every
// address and handle. A second argument makes that mistake twice.

#include <algorithm>
#include <array>
#include <cstdlib>

#include "sample.hpp"

int main(int argc, char** argv) {
  sample::Context vk{"indirect_counts", {VK_KHR_DRAW_INDIRECT_COUNT_EXTENSION_NAME}};
  for (long i = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0; i > 0; --i) vk.buffer(1 << 16, "unused");
  const sample::Buffer from_cpu = vk.buffer(64, "");
  const sample::Buffer from_shader = vk.buffer(64, "from shader");
  const sample::Buffer from_packet = vk.buffer(64, "from packet");
  const sample::Buffer input = vk.buffer(64, "input");
  const sample::Buffer output = vk.buffer(64, "output");
  // A grid, a count, and three draws that are eight dwords apart.
  std::ranges::copy(std::array{5U, 6U, 7U, 2U}, from_cpu.values.begin());
  for (std::uint32_t i = 0; i < 3; ++i)
    std::ranges::copy(std::array{30 + i, 2U, 3U, 0U},
                      from_cpu.values.subspan(std::size_t{8} * (i + 1)).begin());
  const sample::Pipeline add = vk.add_pipeline();
  const sample::Image target = vk.image(VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, "");
  VkRenderPass pass = vk.clearing_pass(VK_FORMAT_R8G8B8A8_UNORM);
  const sample::Pipeline red = vk.graphics_pipeline(pass, 0, "");
  VkEvent ready = vk.event("");
  sample::check(vkSetEvent(vk.device, ready), "vkSetEvent");

  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  const auto barrier = [&] {
    const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                              VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                         1, &all, 0, nullptr, 0, nullptr);
  };
  vkCmdWaitEvents(commands, 1, &ready, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                  nullptr, 0, nullptr, 0, nullptr);
  vk.begin_label(commands, "scene");
  vk.begin_label(commands, "cull \"all\"");
  sample::record_add(commands, add, vk.descriptor_set(add, {input, input, from_shader}), 64);
  const std::array grid{1U, 1U, 1U};
  vkCmdUpdateBuffer(commands, from_packet.handle, 0, sizeof grid, grid.data());
  barrier();
  sample::record_add(commands, add, vk.descriptor_set(add, {input, input, output}), 64);
  for (const sample::Buffer& sizes : {from_cpu, from_shader, from_packet}) {
    barrier();
    vkCmdDispatchIndirect(commands, sizes.handle, 0);
  }
  vk.end_label(commands);

  const VkClearValue black{};
  const VkRenderPassBeginInfo begin{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                    .renderPass = pass,
                                    .framebuffer = vk.framebuffer(pass, {target.view}),
                                    .renderArea = {{0, 0}, {sample::kImageSize, sample::kImageSize}},
                                    .clearValueCount = 1,
                                    .pClearValues = &black};
  vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdBindPipeline(commands, red.bind_point, red.handle);
  vk.begin_label(commands, "draws");
  vkCmdDrawIndirect(commands, from_cpu.handle, 96, 1, 32);
  reinterpret_cast<PFN_vkCmdDrawIndirectCount>(vkGetDeviceProcAddr(vk.device, "vkCmdDrawIndirectCountKHR"))(
      commands, from_cpu.handle, 32, from_cpu.handle, 12, 3, 32);
  vk.end_label(commands);
  vkCmdEndRenderPass(commands);
  vk.end_label(commands);

  for (int i = 0; i < (argc > 2 ? 2 : 1); ++i) {
    barrier();
    sample::record_add(commands, add, vk.descriptor_set(add, {input, input, output}), 64);
    sample::record_add(commands, add,
                       vk.descriptor_set(add, {output, input, i == 0 ? from_shader : from_packet}), 64);
  }
  vk.run(vk.graphics, commands);
}
