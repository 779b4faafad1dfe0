#include "analysis/kernels/fences.hpp"

#include "api/vulkan/queue_sync.hpp"
#include "codec/effects/effects.hpp"
#include "trace/walker.hpp"

namespace pm4 {
namespace {

/// The last write of its ring that waits for earlier work.
std::optional<Completion::Signal> find_signal(const Session& session, std::size_t submission) {
  std::optional<Completion::Signal> signal;
  Walker walker{session, submission};
  if (walker.contents().roots.empty() || walker.contents().roots[0].kind != Root::Kind::Ring) return signal;
  PacketEffects effects;
  while (const Step* step = walker.next_packet()) {
    if (step->ib->kind() != Root::Kind::Ring || step->packet.damage() != Damage::None) continue;
    read_effects(step->packet, effects);
    for (const MemoryAccess& access : effects.accesses) {
      if (!access.writes() || access.landing != Landing::Event) continue;
      signal = {step->id, step->packet.name(), access.va};
      if (access.content.kind == Content::Kind::Value) signal->value = access.content.value;
    }
  }
  return signal;
}

}  // namespace

Completions::Completions(const Session& session) : session_(session) {
  if (!session.trace().calls) return;
  for (const api::QueueCall& call : session.trace().calls->queue_calls()) {
    for (const std::size_t submission : call.submissions) submits_[submission] = &call;
  }
}

const Completion& Completions::of(std::size_t submission) {
  if (const auto known = known_.find(submission); known != known_.end()) return known->second;
  Completion completion{.submission = submission, .signal = find_signal(session_, submission)};
  if (const auto submit = submits_.find(submission); submit != submits_.end()) {
    completion.submit = submit->second;
    const vulkan::QueueSync sync = vulkan::sync_of(submit->second->call);
    completion.fence = sync.signalled_fence;
    for (const vulkan::Batch& batch : sync.batches) {
      for (const vulkan::SemaphoreUse& use : batch.signals) {
        // The host cannot wait for a binary semaphore.
        if (sync.signalled_fence || !use.value) continue;
        completion.fence = use.semaphore;
        completion.timeline_value = use.value;
      }
    }
  }
  return known_[submission] = completion;
}

}  // namespace pm4
