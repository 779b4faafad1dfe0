#include <pm4/gpu.hpp>

#include <array>

namespace pm4 {

std::string_view name_of(Generation generation) {
  static constexpr std::array<std::string_view, kGenerationCount> kNames = {
      "gfx6", "gfx7", "gfx8", "gfx8.1", "gfx9", "gfx9.4", "gfx10", "gfx10.3", "gfx11", "gfx11.5", "gfx12"};
  return kNames[static_cast<std::size_t>(generation)];
}

std::string_view name_of(Queue queue) { return queue == Queue::Gfx ? "gfx" : "compute"; }

}  // namespace pm4
