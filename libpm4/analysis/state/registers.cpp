#include "analysis/state/registers.hpp"

#include <array>

namespace pm4 {

std::string_view name_of(RegisterSpace space) {
  static constexpr std::array<std::string_view, 6> kNames = {"other",   "config",  "sh",
                                                             "compute", "context", "uconfig"};
  return kNames[static_cast<std::size_t>(space)];
}

std::string_view name_of(RegisterValue::Source source) {
  static constexpr std::array<std::string_view, 11> kNames = {
      "set",          "modified",           "conditional", "loaded",       "clear-state", "command-processor",
      "per-instance", "earlier-submission", "missing",     "before-input", "never-set"};
  return kNames[static_cast<std::size_t>(source)];
}

void RegisterState::add_page(std::uint32_t page) {
  if (page >= pages_.size()) pages_.resize(page + 1);
  slots_.resize(slots_.size() + kPageSize);
  pages_[page] = static_cast<std::uint16_t>(slots_.size() / kPageSize);
}

}  // namespace pm4
