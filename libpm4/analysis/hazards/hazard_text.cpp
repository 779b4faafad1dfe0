#include "analysis/hazards/hazard_text.hpp"

#include <array>
#include <string>
#include <vector>

#include "codec/sync_text.hpp"

namespace pm4 {

std::string_view words_for(Agent agent) {
  constexpr std::array kWords{"a vertex-stage shader",
                              "the pixel shader",
                              "the compute shader",
                              "the colour target",
                              "the depth target",
                              "the fetch of indices",
                              "the fetch of arguments",
                              "the packet",
                              "the DMA",
                              "the event"};
  return kWords[static_cast<std::size_t>(agent)];
}

void write_scope(Output& out, const SyncScope& scope) {
  const auto write_names = [&out](const std::vector<std::string_view>& names) {
    for (const std::string_view& name : names) out << (&name == names.data() ? "" : "|") << UserText{name};
  };
  if (scope.stages.empty()) out << "NONE";
  write_names(scope.stages);
  if (scope.accesses.empty()) return;
  out << " (";
  write_names(scope.accesses);
  out << ')';
}

void write_subject(Output& out, const Located& resource, Address va) {
  if (!resource) {
    out << va;
  } else if (resource.resource->names.empty()) {
    out << resource.label;
  } else {
    out << '"' << UserText{resource.label} << '"';
  }
  if (resource.is_aliased) out << " or an alias";
}

void write_steps(Output& out, const SyncSteps& steps, Queue queue) {
  std::vector<std::string> parts;
  if (steps.wait)
    parts.push_back(render([&](Output& part) { write_work(part << "a wait for ", {*steps.wait}, queue); }));
  if (!steps.write_back.empty())
    parts.push_back(
        render([&](Output& part) { write_caches(part << "a write-back of ", steps.write_back); }));
  if (!steps.invalidate.empty())
    parts.push_back(
        render([&](Output& part) { write_caches(part << "an invalidation of ", steps.invalidate); }));
  if (steps.pfp_sync) parts.emplace_back("a wait of the PFP for the ME");
  for (const std::string& part : parts) out << (&part == parts.data() ? "" : ", then ") << part;
}

}  // namespace pm4
