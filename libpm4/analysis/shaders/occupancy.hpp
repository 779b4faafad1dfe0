#pragma once

#include <vector>

#include <pm4/chips.hpp>

#include "analysis/shaders/shader.hpp"

namespace pm4 {

/// The chip or, where only the generation is known, each of its chips that has such a queue.
std::vector<const Chip*> possible_chips(Gpu gpu, Queue queue);

/// Sets `occupancy` or `depends_on_chip`, unless a resource that matters is not known.
void add_occupancy(Shader& shader, Queue queue);

}  // namespace pm4
