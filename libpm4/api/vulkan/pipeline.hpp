#pragma once

// A pipeline, or the shader objects that stand for one, and what it was made from.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "trace/calls/value.hpp"

namespace pm4::vulkan {

struct ShaderStage {
  api::Value stage;  ///< One VkShaderStageFlagBits.
  std::string_view entry_point;
  std::string_view code;      ///< SPIR-V, not aligned. Empty if the program gave only a module identifier.
  api::Value specialization;  ///< A VkSpecializationInfo, or Null.
  const api::Object* module = nullptr;  ///< Null if the code came with the pipeline.

  std::vector<std::uint32_t> spirv() const;
};

struct PipelineLayout {
  /// By set number, a VkDescriptorSetLayoutCreateInfo, or Null for a set that is left out.
  std::vector<api::Value> sets;
  std::vector<api::Value> push_constant_ranges;
};

struct Pipeline {
  api::Value handle;          ///< With its debug name. Of shader objects, the one that was created last.
  const api::Object* object;  ///< Never null. It tells when that was created and how long it took.
  std::vector<ShaderStage> stages;  ///< Those of the libraries that it links included.
  PipelineLayout layout;
};

/// Takes a VkPipeline argument. Empty if the capture lacks its creation.
std::optional<Pipeline> pipeline_of(const api::Value& handle);
/// The same for one VkPipeline, or for the VkShaderEXT of each stage.
std::optional<Pipeline> pipeline_of(std::span<const api::Value> handles);
/// Takes a VkPipelineLayout argument.
PipelineLayout layout_of(const api::Value& handle);

}  // namespace pm4::vulkan
