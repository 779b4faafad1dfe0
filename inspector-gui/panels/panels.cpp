#include "inspector-gui/frame/panel.hpp"

namespace pm4::gui {

std::vector<Panel*> create_analysis_panels(Session& /*session*/) { return {}; }

}  // namespace pm4::gui
