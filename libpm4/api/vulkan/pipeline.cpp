#include "api/vulkan/pipeline.hpp"

#include <algorithm>
#include <unordered_set>

namespace pm4::vulkan {
namespace {

api::Value info_of(const api::Value& handle) {
  const api::Object* object = handle.object();
  return object == nullptr ? api::Value{} : object->info;
}

ShaderStage stage_of(const api::Value& info) {
  const api::Value module =
      info["module"].number() != 0 ? info_of(info["module"]) : info.extension("VkShaderModuleCreateInfo");
  return {info["stage"], info["pName"].text(), module["pCode"].text(), info["pSpecializationInfo"],
          info["module"].object()};
}

/// Takes a VkPipelineLayoutCreateInfo or a VkShaderCreateInfoEXT.
PipelineLayout layout_in(const api::Value& info) {
  PipelineLayout layout{{}, info["pPushConstantRanges"].elements()};
  info["pSetLayouts"].for_each_element(
      [&layout](const api::Value& set) { layout.sets.push_back(info_of(set)); });
  return layout;
}

}  // namespace

std::vector<std::uint32_t> ShaderStage::spirv() const {
  std::vector<std::uint32_t> words(code.size() / sizeof(std::uint32_t));
  std::copy_n(code.data(), words.size() * sizeof(std::uint32_t), reinterpret_cast<char*>(words.data()));
  return words;
}

PipelineLayout layout_of(const api::Value& handle) { return layout_in(info_of(handle)); }

std::optional<Pipeline> pipeline_of(const api::Value& handle) {
  const api::Object* object = handle.object();
  if (object == nullptr) return std::nullopt;
  Pipeline pipeline{handle, object, {}, layout_of(object->info["layout"])};

  std::vector<const api::Object*> parts{object};
  std::unordered_set<const api::Object*> seen{object};
  for (std::size_t next = 0; next < parts.size(); ++next) {
    const api::Value info = parts[next]->info;
    if (const api::Value stage = info["stage"]) pipeline.stages.push_back(stage_of(stage));
    info["pStages"].for_each_element(
        [&](const api::Value& stage) { pipeline.stages.push_back(stage_of(stage)); });
    const api::Value libraries =
        info["pLibraryInfo"] ? info["pLibraryInfo"] : info.extension("VkPipelineLibraryCreateInfoKHR");
    libraries["pLibraries"].for_each_element([&](const api::Value& library) {
      if (library.object() != nullptr && seen.insert(library.object()).second)
        parts.push_back(library.object());
    });
  }
  return pipeline;
}

std::optional<Pipeline> pipeline_of(std::span<const api::Value> handles) {
  if (handles.empty()) return std::nullopt;
  if (handles.front().type_name() == "VkPipeline") return pipeline_of(handles.front());
  Pipeline pipeline{};
  for (const api::Value& handle : handles) {
    const api::Object* object = handle.object();
    if (object == nullptr) return std::nullopt;
    const api::Value& info = object->info;
    pipeline.stages.push_back(
        {info["stage"], info["pName"].text(), info["pCode"].text(), info["pSpecializationInfo"]});
    if (pipeline.object != nullptr && pipeline.object->id > object->id) continue;
    pipeline.handle = handle;
    pipeline.object = object;
  }
  // Shaders that are used together must have been given the same layout.
  pipeline.layout = layout_in(pipeline.object->info);
  return pipeline;
}

}  // namespace pm4::vulkan
