#pragma once

// What a draw or dispatch reads and writes, in words and as JSON.

#include "cp/work/access.hpp"
#include "report/shaders/shader_view.hpp"
#include "support/json.hpp"

namespace pm4 {

/// A paragraph, unless there is nothing to say.
void add_accesses(ShaderLines& lines, const Work& work);
void write_accesses(JsonWriter& json, const Work& work);

}  // namespace pm4
