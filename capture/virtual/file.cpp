#include "capture/virtual/file.hpp"

#include "capture/virtual/identity.hpp"

namespace pm4::virtual_gpu {

// A program that races, and wins on real cards, has to win here too.
File::File(Role opened_as)
    : node(opened_as),
      machine(Identity::get()->gpu, {.timing = machine::Options::Timing::Prompt,
                                     .on_job_end = [this](std::size_t job) { ended_jobs.push_back(job); }}) {
  vm.on_clear = [this](Address va, Bytes size) { machine.forget(va, size); };
}

Entity& Context::entity(std::uint32_t type, std::uint32_t instance, std::uint32_t ring) {
  constexpr std::array<std::uint32_t, 3> kEntities{1, 4, 2};  // amdgpu_ctx_num_entities
  require(type < kEntities.size() && instance == 0 && ring < kEntities[type]);
  return entities[{type, ring}];
}

FencePtr Context::fence(std::uint32_t type, std::uint32_t instance, std::uint32_t ring,
                        std::uint64_t sequence) {
  const Entity& queue = entity(type, instance, ring);
  // drm_sched_entity_error(): after a reset, nothing is known of the queue's other jobs either.
  for (const FencePtr& each : queue.latest) require(each->error() == 0, each->error());
  if (sequence == UINT64_MAX) sequence = queue.next_sequence - 1;
  require(sequence < queue.next_sequence);
  const std::uint64_t age = queue.next_sequence - sequence;
  return age > queue.latest.size() ? Fence::signalled() : queue.latest[queue.latest.size() - age];
}

}  // namespace pm4::virtual_gpu
