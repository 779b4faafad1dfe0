#pragma once

#include "analysis/shaders/shader.hpp"

namespace pm4 {

/// Sets `occupancy` or `depends_on_chip`, unless a resource that matters is not known.
void add_occupancy(Shader& shader, Queue queue);

}  // namespace pm4
