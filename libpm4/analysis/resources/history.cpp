#include "analysis/resources/history.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/resources/resource_set.hpp"
#include "api/vulkan/resources.hpp"
#include "trace/buffer_map.hpp"
#include "trace/submission_reader.hpp"

namespace pm4 {
namespace {

/// Of the barriers for all memory between two accesses, only the first few are told.
constexpr std::size_t kMostGlobalBarriers = 8;

class HistoryWalk {
 public:
  HistoryWalk(const Session& session, std::span<const Resource* const> resources,
              const std::function<void(const ResourceEvent&)>& visit)
      : session_(session), all_(resources), visit_(visit), reader_(session) {}

  void add(const LoadedSubmission& loaded, bool is_wanted) {
    submission_ = loaded.index;
    device_ = session_.trace().submissions()[submission_].device;
    Walker walker{session_, submission_, loaded.contents};
    if (!is_wanted || !all_.has_any(device_, submission_)) {
      for (; const Step* step = walker.next_packet(); walker.skip_padding()) {
        if (is_work(*step)) counter_.next(*step);
      }
      return;
    }
    mapping_ = {session_, submission_, loaded.contents, Causes::LeftOut};
    driver_work_ = find_driver_work(session_, submission_, loaded.contents, mapping_);
    next_call_ = 0;
    reader_.begin_submission(submission_, *loaded.contents);
    for (; const Step* step = walker.next(); walker.skip_padding()) {
      const std::vector<ResourceUse>& uses = reader_.visit(*step);
      if (step->kind != Step::Kind::Packet) continue;
      add_barriers_up_to(step->id.index);
      add_packet(*step, uses);
    }
    add_barriers_up_to(UINT64_MAX);
  }

  std::uint64_t unbounded = 0;

 private:
  ResourceEvent event_of(const MappedCall* call, Evidence evidence) const {
    if (call == nullptr) return {.submission = submission_};
    return {nullptr, submission_, call->id, call->call.name(), evidence};
  }

  void add_packet(const Step& step, const std::vector<ResourceUse>& uses) {
    const std::optional<WorkId> work = is_work(step) ? std::optional{counter_.next(step)} : std::nullopt;
    const DriverWork* own = driver_work_at(driver_work_, step.id.index);
    if (reader_.is_unbounded() && own == nullptr) ++unbounded;
    std::vector<const Resource*> touched;
    if (own != nullptr && all_.contains(own->resource)) touched.push_back(own->resource);
    for (const ResourceUse& use : uses) {
      all_.find(device_, use.va, use.size.value_or(Bytes{1}), candidates_);
      std::ranges::copy_if(candidates_, std::back_inserter(touched),
                           [&](const Resource* resource) { return use.touches(*resource, submission_); });
    }
    std::ranges::sort(touched);
    touched.erase(std::ranges::unique(touched).begin(), touched.end());
    for (const Resource* resource : touched) {
      const auto touches = [&](const ResourceUse& use) { return use.touches(*resource, submission_); };
      const PacketRun& run = mapping_.run_at(step.id.index);
      ResourceEvent event = event_of(mapping_.call(run.call), run.evidence);
      event.resource = resource;
      event.packet = PacketLink::of(step);
      event.work = work;
      std::ranges::copy_if(uses, std::back_inserter(event.uses), touches);
      if (own != nullptr) event.driver_work = *own;
      flush_globals(resource);
      told_globals_[resource] = globals_.size();
      untold_ = 0;
      visit_(event);
    }
  }

  void flush_globals(const Resource* resource) {
    const auto told = told_globals_.find(resource);
    if (told == told_globals_.end()) return;
    const std::size_t first = std::exchange(told->second, globals_.size());
    for (std::size_t i = first; i < std::min(globals_.size(), first + kMostGlobalBarriers); ++i) {
      globals_[i].resource = resource;
      if (session_.trace().submissions()[globals_[i].submission].device == resource->device)
        visit_(globals_[i]);
    }
  }

  void add_barriers_up_to(std::uint64_t packet) {
    for (; next_call_ < mapping_.calls().size() && mapping_.call(next_call_)->first_packet <= packet;
         ++next_call_) {
      const MappedCall& call = *mapping_.call(next_call_);
      const auto request = vulkan::request_of(mapping_, call, vulkan::ImplicitDependencies::AtTransitions);
      // An event's dependencies take effect where it is waited for.
      if (!request || request->kind == SyncRequest::Kind::SetEvent ||
          request->kind == SyncRequest::Kind::ResetEvent)
        continue;
      for (const SyncDependency& dependency : request->dependencies) add_dependency(call, dependency);
    }
  }

  void add_dependency(const MappedCall& call, const SyncDependency& dependency) {
    using enum SyncDependency::Kind;
    if (dependency.kind == Implicit) return;
    ResourceEvent event = event_of(&call, Evidence::Exact);
    event.dependency = dependency;
    event.dependency->object = {};
    if (dependency.kind == Execution || dependency.kind == Memory || dependency.kind == Subpass) {
      // Those past the first few since the latest access to any resource would never be told.
      if (!told_globals_.empty() && std::exchange(untold_, untold_ + 1) < kMostGlobalBarriers)
        globals_.push_back(std::move(event));
      return;
    }
    event.resource = vulkan::resource_of(session_.resources(), dependency.object, submission_);
    if (!all_.contains(event.resource)) return;
    flush_globals(event.resource);
    visit_(event);
  }

  const Session& session_;
  ResourceSet all_;
  const std::function<void(const ResourceEvent&)>& visit_;
  UseReader reader_;
  WorkCounter counter_;

  std::vector<ResourceEvent> globals_;  ///< The barriers for all memory.
  /// For each resource that has had an access, how many of those came before the latest.
  std::map<const Resource*, std::size_t> told_globals_;
  std::size_t untold_ = 0;

  std::size_t submission_ = 0;
  std::size_t device_ = 0;
  std::vector<const Resource*> candidates_;
  CallMapping mapping_;
  std::vector<DriverWork> driver_work_;
  CallIndex next_call_ = 0;
};

}  // namespace

bool ResourceEvent::reads() const { return std::ranges::any_of(uses, &ResourceUse::reads); }

bool ResourceEvent::writes() const {
  return (driver_work && driver_work->resource == resource) ||
         std::ranges::any_of(uses, &ResourceUse::writes);
}

std::uint64_t for_each_event(const Session& session, std::span<const Resource* const> resources,
                             Range submissions, const std::function<void(const ResourceEvent&)>& visit) {
  HistoryWalk walk{session, resources, visit};
  // Draws are numbered through the whole trace, so the submissions before the range are counted too.
  for (SubmissionReader reader{session, {0, submissions.last}}; const LoadedSubmission* next = reader.next();)
    walk.add(*next, submissions.contains(next->index));
  return walk.unbounded;
}

std::vector<SparseBinding> sparse_bindings_of(const Session& session, const Resource& resource) {
  const BufferMap* buffers = session.trace().devices[resource.device].buffers.get();
  std::vector<SparseBinding> bindings;
  if (!resource.is_sparse || resource.ranges.empty() || buffers == nullptr) return bindings;
  std::map<std::uint64_t, const Resource*> memories;
  for (const Resource& each : session.resources().all()) {
    if (each.type == Resource::Type::Memory && each.device == resource.device && !each.ranges.empty())
      memories[each.ranges[0].buffer_object] = &each;
  }
  const Address start = resource.ranges[0].va;
  for (const BufferMap::Entry& entry : buffers->entries()) {
    if (entry.buffer.id == 0 || entry.va < start || !resource.overlaps(entry.va, entry.size) ||
        !resource.is_live_at(entry.first_submission) || entry.is_freed_at(entry.first_submission))
      continue;
    const auto memory = memories.find(entry.buffer.id);
    bindings.push_back({entry.va - start, entry.size, memory == memories.end() ? nullptr : memory->second,
                        entry.offset, entry.first_submission, entry.freed_before});
  }
  return bindings;
}

}  // namespace pm4
