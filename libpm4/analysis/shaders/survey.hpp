#pragma once

// Every distinct shader and pipeline of a trace, and the draws and dispatches that use them.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/shaders/work.hpp"
#include "trace/range.hpp"

namespace pm4 {

/// Its parts refer to each other by index. Shaders and pipelines are numbered in the order of first use.
struct ShaderSurvey {
  struct Use {
    WorkOrigin origin;
    std::uint64_t number = 0;  ///< Among the draws, or the dispatches, of the trace.
    Grid grid;                 ///< For a dispatch.
    std::optional<std::size_t> pipeline;
    std::size_t first_shader = 0;  ///< For shaders_of().
    std::size_t shader_count = 0;
  };
  /// Shaders are one if they have the same device, stage, address, resources and code.
  struct ShaderEntry {
    Shader shader;
    std::vector<std::size_t> uses;
    std::vector<std::size_t> pipelines;
  };
  struct PipelineEntry {
    PipelineSource source;
    std::vector<std::size_t> uses;
    std::vector<std::size_t> shaders;
  };

  std::vector<Use> uses;
  std::vector<ShaderEntry> shaders;
  std::vector<PipelineEntry> pipelines;
  std::vector<std::size_t> used_shaders;

  std::span<const std::size_t> shaders_of(const Use& use) const {
    return std::span{used_shaders}.subspan(use.first_shader, use.shader_count);
  }
  /// Null if the packet is not a draw or dispatch of the survey.
  const Use* find(PacketId id) const;
};

/// Throws Error as a walk does, or if the shaders overlap so much that their code would not fit in memory.
ShaderSurvey survey_shaders(const Trace& trace, Range submissions = {});

}  // namespace pm4
