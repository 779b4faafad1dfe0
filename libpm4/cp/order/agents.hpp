#pragma once

// Who touches memory, and through which caches on each generation. docs/barriers.md gives the table.

#include <cstdint>
#include <optional>
#include <string_view>

#include "cp/processor.hpp"
#include "cp/work/access.hpp"

namespace pm4 {

enum class Agent : std::uint8_t {
  VertexShader,  ///< Every stage before the rasteriser.
  PixelShader,
  ComputeShader,
  ColourTarget,
  DepthTarget,
  IndexFetch,
  Arguments,  ///< The command processor, as it reads those of an indirect draw or dispatch.
  Packet,     ///< The engine that runs a packet, before it goes on to the next.
  Dma,        ///< CP DMA, or SDMA's copies, writes and fills.
  Event,      ///< The write that follows an event down the pipeline.
};
/// "compute_shader", "color_target" and so on.
std::string_view name_of(Agent agent);
constexpr bool is_shader(Agent agent) { return agent <= Agent::ComputeShader; }
constexpr bool is_target(Agent agent) { return agent == Agent::ColourTarget || agent == Agent::DepthTarget; }

constexpr Agent shader_agent(Stage stage) {
  return stage == Stage::Cs   ? Agent::ComputeShader
         : stage == Stage::Ps ? Agent::PixelShader
                              : Agent::VertexShader;
}

struct MemoryPath {
  Agent agent = Agent::Packet;
  /// Those that it reads through, or leaves its writes in. A cache of data stands for that of its metadata.
  CacheSet caches;
  WorkSet after;  ///< For an event, the work that it follows.

  friend bool operator==(MemoryPath, MemoryPath) = default;
};

MemoryPath path_of(const WorkAccess& access, Generation generation);
/// For a shader's plain load or store.
MemoryPath vector_path(Agent shader, Generation generation);
/// For an access of a packet's own. Empty for what is made to race: polls, semaphores, counter samples,
/// prefetches, and all that the constant engine does.
std::optional<MemoryPath> path_of(const MemoryAccess& access, const Step& step, const Effects& effects);

}  // namespace pm4
