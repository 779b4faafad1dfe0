#pragma once

#include "analysis/shaders/work.hpp"
#include "inspector-gui/panels/page.hpp"

namespace pm4::gui {

/// The resources, occupancy, user data, descriptors and SPIR-V of one of the shaders of `work`.
Page shader_page(const Work& work, const BoundShader& bound);
/// For work of which no shader is known.
Page work_page(const Work& work);

}  // namespace pm4::gui
