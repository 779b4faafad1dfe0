#include "analysis/shaders/occupancy.hpp"

namespace pm4 {

void add_occupancy(Shader& shader, Queue queue) {
  for (const Chip* chip : possible_chips(shader.gpu, queue)) {
    const std::optional<Occupancy> occupancy = occupancy_on(chip->limits, shader.stage, shader.resources);
    if (!occupancy) return;
    if (shader.occupancy && shader.occupancy != occupancy) shader.depends_on_chip = true;
    shader.occupancy = occupancy;
  }
  if (shader.depends_on_chip) shader.occupancy.reset();
  if (shader.occupancy && shader.stage != Stage::Cs && shader.stage != Stage::Ps) {
    shader.occupancy->ignores_lds = shader.resources.lds_bytes != 0;
  }
}

}  // namespace pm4
