// Usage: run_kernels [SPIRV X Y FIRST SECOND]...
//
// Dispatches each compute shader over X by Y workgroups, with two push constants. Its bindings are three
// storage buffers of 2^20 dwords, and a uniform buffer that holds the push constants too.

#include <array>
#include <fstream>
#include <string>
#include <vector>

#include "sample.hpp"

namespace {

std::vector<std::uint32_t> read_spirv(const char* path) {
  std::ifstream file{path, std::ios::binary};
  std::vector<std::uint32_t> words;
  for (std::uint32_t word = 0; file.read(reinterpret_cast<char*>(&word), sizeof word);) words.push_back(word);
  return words;
}

}  // namespace

int main(int count, char** arguments) {
  constexpr std::uint32_t kDwords = 1 << 20;
  constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  sample::Context vk{"run_kernels"};
  const std::array buffers{vk.buffer(kDwords, "a"), vk.buffer(kDwords, "b"), vk.buffer(kDwords, "c")};
  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  for (int at = 1; at + 4 < count; at += 5) {
    const auto number = [&](int i) { return static_cast<std::uint32_t>(std::stoul(arguments[at + i])); };
    const std::array constants{number(3), number(4)};
    const sample::Buffer uniforms = vk.buffer(4, "uniforms");
    uniforms.values[0] = constants[0];
    uniforms.values[1] = constants[1];
    sample::Binding uniform{uniforms};
    uniform.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    const sample::Pipeline pipeline = vk.compute_pipeline(
        read_spirv(arguments[at]), {kStorage, kStorage, kStorage, uniform.type}, arguments[at]);
    VkDescriptorSet set = vk.descriptor_set(pipeline, {buffers[0], buffers[1], buffers[2], uniform});
    vkCmdBindPipeline(commands, pipeline.bind_point, pipeline.handle);
    vkCmdBindDescriptorSets(commands, pipeline.bind_point, pipeline.layout, 0, 1, &set, 0, nullptr);
    vkCmdPushConstants(commands, pipeline.layout, VK_SHADER_STAGE_ALL, 0, sizeof constants, constants.data());
    vkCmdDispatch(commands, number(1), number(2), 1);
  }
  vk.run(vk.graphics, commands);
}
