#include "api/vulkan/work_trail.hpp"

#include <algorithm>

namespace pm4::vulkan {

WorkTrail WorkTrail::of(const WorkAccesses& work) {
  WorkTrail trail;
  for (const WorkAccess& access : work.accesses) {
    if (access.is_table || access.is_private() || access.unit == WorkAccess::Unit::Code) continue;
    if (access.writes()) trail.writes.push_back(access);
    if (access.kind == WorkAccess::Kind::Read) trail.reads.push_back(access);
  }
  for (std::vector<WorkAccess>* list : {&trail.reads, &trail.writes}) {
    std::ranges::stable_partition(
        *list, [](const WorkAccess& access) { return access.metadata == WorkAccess::Metadata::None; });
  }
  return trail;
}

WorkTrail WorkTrail::of_dma(const Effects& effects) {
  WorkTrail trail;
  if (!effects.starts_dma()) return trail;
  for (const MemoryAccess& access : effects.accesses) {
    if (access.access == spec::Access::None) continue;
    (access.writes() ? trail.writes : trail.reads)
        .push_back({.va = access.va,
                    .size = access.size.value_or(Bytes{1}),
                    .kind = access.writes() ? WorkAccess::Kind::Write : WorkAccess::Kind::Read,
                    .bound = access.size ? WorkAccess::Bound::Exact : WorkAccess::Bound::AtLeast,
                    .through = WorkAccess::Through::Pointer,
                    .base = access.va});
  }
  return trail;
}

}  // namespace pm4::vulkan
