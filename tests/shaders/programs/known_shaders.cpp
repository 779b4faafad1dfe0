// Uses each of several pipelines once, and prints a line of JSON with the driver's own statistics for each of
// their executables.

#include <array>
#include <iostream>
#include <vector>

#include "sample.hpp"

#include "inputs.comp.h"
#include "load.comp.h"
#include "plain.frag.h"
#include "plain.geom.h"
#include "plain.tesc.h"
#include "plain.tese.h"
#include "plain.vert.h"

namespace {

constexpr VkPipelineCreateFlags kFlags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;

struct Load {
  const char* name;
  std::array<std::uint32_t, 4> constants;  ///< Threads, live vectors, shared floats and private floats.
};
constexpr Load kLoads[] = {{"light", {64, 1, 1, 1}},
                           {"registers", {64, 20, 1, 1}},
                           {"shared", {256, 1, 8192, 1}},
                           {"uneven", {256, 1, 5120, 1}},
                           {"scratch", {256, 1, 1, 300}}};

class Program {
 public:
  explicit Program(sample::Context& context) : vk_(context) {
    const VkDescriptorSetLayout sets[] = {
        set_layout({{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}}),
        set_layout({{0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL},
                    {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_ALL},
                    {2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1, VK_SHADER_STAGE_COMPUTE_BIT}})};
    const VkPushConstantRange constants{VK_SHADER_STAGE_ALL, 0, 16};
    const VkPipelineLayoutCreateInfo info{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 2, sets, 1, &constants};
    sample::check(vkCreatePipelineLayout(vk_.device, &info, nullptr, &layout_), "vkCreatePipelineLayout");
    vk_.own(vkDestroyPipelineLayout, layout_);
    sets_ = {vk_.descriptor_set({.set_layout = sets[0]}, {vk_.buffer(1000, "values")}), second_set(sets[1])};
  }

  void record(VkCommandBuffer commands) {
    const std::uint32_t window[] = {1234, 5678, 77, 0};
    vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_ALL, 0, sizeof window, window);
    for (const VkPipelineBindPoint point :
         {VK_PIPELINE_BIND_POINT_COMPUTE, VK_PIPELINE_BIND_POINT_GRAPHICS}) {
      const std::uint32_t offset = 0;
      vkCmdBindDescriptorSets(commands, point, layout_, 0, 2, sets_.data(), 1, &offset);
    }
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, compute("inputs", inputs_comp, nullptr));
    vkCmdDispatchBase(commands, 2, 0, 0, 5, 6, 7);
    for (const Load& load : kLoads) {
      const VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}, {3, 12, 4}};
      const VkSpecializationInfo constants{4, entries, sizeof load.constants, load.constants.data()};
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, compute(load.name, load_comp, &constants));
      vkCmdDispatch(commands, 10, 3, 1);
    }

    const VkRenderingInfo rendering{
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea = kArea, .layerCount = 1};
    vkCmdBeginRendering(commands, &rendering);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, graphics("plain", false));
    vkCmdDrawIndirect(commands, vk_.buffer(4, "arguments").handle, 0, 1, 16);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, graphics("every stage", true));
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
  }

 private:
  static constexpr VkRect2D kArea{{0, 0}, {64, 64}};

  VkDescriptorSetLayout set_layout(std::initializer_list<VkDescriptorSetLayoutBinding> bindings) {
    const VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                               .bindingCount = static_cast<std::uint32_t>(bindings.size()),
                                               .pBindings = bindings.begin()};
    VkDescriptorSetLayout layout;
    sample::check(vkCreateDescriptorSetLayout(vk_.device, &info, nullptr, &layout),
                  "vkCreateDescriptorSetLayout");
    return vk_.own(vkDestroyDescriptorSetLayout, layout);
  }

  VkDescriptorSet second_set(VkDescriptorSetLayout layout) {
    const VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                   .magFilter = VK_FILTER_LINEAR,
                                   .addressModeU = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
                                   .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                   .maxLod = 2.5F};
    sample::Binding picture{vk_.image(VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_SAMPLED_BIT, "picture"),
                            VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER};
    sample::check(vkCreateSampler(vk_.device, &info, nullptr, &picture.image.sampler), "vkCreateSampler");
    vk_.own(vkDestroySampler, picture.image.sampler);
    sample::Binding scale{vk_.buffer(16, "scale")};
    scale.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    sample::Binding bias{vk_.buffer(8, "bias")};
    bias.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
    return vk_.descriptor_set({.set_layout = layout}, {scale, picture, bias});
  }

  VkPipeline compute(const char* name, sample::Spirv code, const VkSpecializationInfo* constants) {
    VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                     .flags = kFlags | VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
                                     .stage = vk_.stage(VK_SHADER_STAGE_COMPUTE_BIT, code),
                                     .layout = layout_};
    info.stage.pSpecializationInfo = constants;
    VkPipeline pipeline;
    sample::check(vkCreateComputePipelines(vk_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), name);
    return report(pipeline, name);
  }

  VkPipeline graphics(const char* name, bool has_every_stage) {
    const VkPipelineShaderStageCreateInfo stages[] = {
        vk_.stage(VK_SHADER_STAGE_VERTEX_BIT, plain_vert),
        vk_.stage(VK_SHADER_STAGE_FRAGMENT_BIT, plain_frag),
        vk_.stage(VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, plain_tesc),
        vk_.stage(VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, plain_tese),
        vk_.stage(VK_SHADER_STAGE_GEOMETRY_BIT, plain_geom)};
    const VkPipelineVertexInputStateCreateInfo input{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = has_every_stage ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineTessellationStateCreateInfo patches{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO, .patchControlPoints = 3};
    const VkViewport viewport{0, 0, 64, 64, 0, 1};
    const VkPipelineViewportStateCreateInfo view{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &kArea};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .flags = kFlags,
                                            .stageCount = has_every_stage ? 5U : 2U,
                                            .pStages = stages,
                                            .pVertexInputState = &input,
                                            .pInputAssemblyState = &assembly,
                                            .pTessellationState = &patches,
                                            .pViewportState = &view,
                                            .pRasterizationState = &raster,
                                            .pMultisampleState = &samples,
                                            .layout = layout_};
    VkPipeline pipeline;
    sample::check(vkCreateGraphicsPipelines(vk_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), name);
    return report(pipeline, name);
  }

  VkPipeline report(VkPipeline pipeline, const char* name) {
    const auto get_executables = reinterpret_cast<PFN_vkGetPipelineExecutablePropertiesKHR>(
        vkGetDeviceProcAddr(vk_.device, "vkGetPipelineExecutablePropertiesKHR"));
    const auto get_statistics = reinterpret_cast<PFN_vkGetPipelineExecutableStatisticsKHR>(
        vkGetDeviceProcAddr(vk_.device, "vkGetPipelineExecutableStatisticsKHR"));
    const VkPipelineInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, pipeline};
    std::uint32_t count = 8;
    std::vector<VkPipelineExecutablePropertiesKHR> executables(
        count, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR});
    sample::check(get_executables(vk_.device, &info, &count, executables.data()), "listing executables");
    for (std::uint32_t index = 0; index < count; ++index) {
      const VkPipelineExecutableInfoKHR which{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                              pipeline, index};
      std::uint32_t size = 64;
      std::vector<VkPipelineExecutableStatisticKHR> statistics(
          size, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
      sample::check(get_statistics(vk_.device, &which, &size, statistics.data()), "reading statistics");
      statistics.resize(size);
      std::cout << R"({"pipeline": ")" << name << R"(", "name": ")" << executables[index].name
                << R"(", "stages": )" << executables[index].stages << R"(, "wave_size": )"
                << executables[index].subgroupSize;
      for (const auto& statistic : statistics)
        std::cout << ", \"" << statistic.name << "\": " << statistic.value.u64;
      std::cout << "}\n";
    }
    return vk_.named(VK_OBJECT_TYPE_PIPELINE, vk_.own(vkDestroyPipeline, pipeline), name);
  }

  sample::Context& vk_;
  VkPipelineLayout layout_{};
  std::array<VkDescriptorSet, 2> sets_{};
};

}  // namespace

int main() {
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, nullptr, VK_TRUE};
  VkPhysicalDeviceFeatures2 features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
      &statistics,
      {.geometryShader = VK_TRUE, .tessellationShader = VK_TRUE, .fragmentStoresAndAtomics = VK_TRUE}};
  sample::Context vk{"known_shaders", {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME}, &features};
  VkCommandBuffer commands = vk.begin(vk.graphics.pool);
  Program{vk}.record(commands);
  vk.run(vk.graphics, commands);
}
