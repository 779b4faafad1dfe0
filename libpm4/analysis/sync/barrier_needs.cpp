#include "analysis/sync/barrier_needs.hpp"

#include <algorithm>
#include <bit>

#include "analysis/sync/barrier_pair.hpp"

namespace pm4 {
namespace {

using vulkan::kAnyRead;
using vulkan::kAnyWrite;
using vulkan::kDeviceStages;
using vulkan::Usages;
using vulkan::usages_of;

/// Past these, what is older is let go, and the barriers that it bears on keep their masks.
constexpr std::size_t kMostOpenDependencies = 1 << 12;
constexpr std::size_t kMostOpenAccesses = 1 << 17;
constexpr std::size_t kLongestChainStep = 64;

Usages all_writes() { return usages_of(kDeviceStages, kAnyWrite); }

bool includes(std::uint64_t whole, std::uint64_t part) { return (part & ~whole) == 0; }

bool orders_everything(const QueueDependency& dependency) {
  return dependency.is_plain && dependency.covers == QueueDependency::Covers::All &&
         includes(dependency.source.accessed, all_writes()) &&
         includes(dependency.destination.accessed, usages_of(kDeviceStages, kAnyRead));
}

bool does_all_of(const QueueDependency& wide, const QueueDependency& narrow) {
  using enum QueueDependency::Covers;
  const auto holds = [](const vulkan::Scope& outer, const vulkan::Scope& inner) {
    return includes(outer.stages, inner.stages) && includes(outer.accessed, inner.accessed);
  };
  return wide.is_plain && narrow.is_plain && !narrow.is_transition && holds(wide.source, narrow.source) &&
         holds(wide.destination, narrow.destination) &&
         (wide.covers == All ||
          (wide.covers == Range && narrow.covers == Range && wide.where.contains(narrow.where)));
}

/// TOP_OF_PIPE in the first scope, and BOTTOM_OF_PIPE in the second, take in no work.
bool is_empty(const QueueDependency& dependency) {
  return dependency.source.executed == 0 || dependency.destination.executed == 0;
}

}  // namespace

void NeedFinder::begin_submission(std::size_t submission, const std::function<bool(std::size_t)>& has_ended,
                                  vulkan::StageMask acquired) {
  submission_ = submission;
  const std::size_t running = submissions_.size();
  while (!submissions_.empty() && has_ended(submissions_.front().first)) submissions_.pop_front();
  const std::size_t oldest = submissions_.empty() ? submission : submissions_.front().first;
  if (submissions_.size() != running) {
    for (; !window_.empty() && window_.front().submission < oldest; window_.pop_front())
      close(window_.front(), false);
    running_ = {};
    for (const auto& [index, seen] : submissions_)
      running_ = {running_.all | seen.all, running_.unbounded | seen.unbounded};
    since_full_barrier_ = {since_full_barrier_.all & running_.all,
                           since_full_barrier_.unbounded & running_.unbounded};
  }
  if (submissions_.empty() || reads_.size() + writes_.size() >= 2 * most_kept_) {
    for (AccessTable<Record>* table : {&reads_, &writes_})
      table->erase_if([oldest](const Record& record) { return record.submission < oldest; });
    most_kept_ = reads_.size() + writes_.size();
  }
  acquired_ = (submissions_.empty() ? 0 : acquired_) | acquired;
  submissions_.push_back({submission, {}});
}

void NeedFinder::add_barrier(BarrierNeeds& needs, api::CallId call,
                             std::vector<QueueDependency> dependencies) {
  needs.dependencies.resize(std::max(needs.dependencies.size(), dependencies.size()));
  Node node{&needs, call, submission_, ++time_, gap_, std::move(dependencies), {}, since_full_barrier_};
  node.follows_work = running_.all != 0;
  ++time_;
  for (const QueueDependency& dependency : node.dependencies) {
    const auto does_it = [&](const QueueDependency& other) { return does_all_of(other, dependency); };
    node.is_repeat.push_back(!window_.empty() && window_.back().gap == gap_ &&
                             window_.back().dependencies.size() <= kLongestChainStep &&
                             std::ranges::any_of(window_.back().dependencies, does_it));
    const bool is_half =
        (dependency.source.accessed & all_writes()) == 0 && dependency.destination.accessed != 0;
    const bool is_for_host = !includes(kDeviceStages, dependency.destination.stages);
    if (is_half || dependency.is_transition || !dependency.is_plain) add_follower(dependency.source);
    // The host reads no attachment where it lies.
    using enum vulkan::AccessType;
    if (is_for_host)
      add_consumer(dependency.source, ~usages_of(kDeviceStages, vulkan::mask_of(ColourWrite, DepthWrite)));
  }
  serve_host(node);
  if (std::ranges::any_of(node.dependencies, orders_everything)) since_full_barrier_ = {};
  open_dependencies_ += node.dependencies.size() + 1;
  window_.push_back(std::move(node));
  for (; window_.size() > 1 && open_dependencies_ > kMostOpenDependencies; window_.pop_front())
    close(window_.front(), true);
}

/// What the host reads is not seen.
void NeedFinder::serve_host(Node& node) {
  const Usages host = usages_of(vulkan::mask_of(vulkan::PipelineStage::Host));
  for (std::size_t index = 0; index < node.dependencies.size(); ++index) {
    const QueueDependency& dependency = node.dependencies[index];
    if ((dependency.destination.executed & host) == 0 || node.is_repeat[index]) continue;
    BarrierNeeds::Dependency& need = node.needs->dependencies[index];
    const Usages written = running_.all & dependency.source.accessed & all_writes();
    need.source.stages |= vulkan::stages_of(running_.all & dependency.source.executed);
    need.source.accessed |= written;
    need.destination.stages |= vulkan::stages_of(host);
    need.destination.accessed |= dependency.destination.accessed & host;
    node.needs->is_for_host |= written != 0;
    need.keeps_masks |= written == 0;
    if (written == 0) node.needs->add_doubt(BarrierNeeds::Doubt::Edge);
  }
}

void NeedFinder::add_follower(const vulkan::Scope& source) {
  std::size_t steps = 0;
  for (auto node = window_.rbegin(); node != window_.rend() && steps < kLongestChainStep; ++node) {
    steps += node->dependencies.size() + 1;
    node->may_lead_on |= std::ranges::any_of(node->dependencies, [&](const QueueDependency& dependency) {
      return (dependency.destination.stages & source.stages) != 0 &&
             !includes(source.executed, node->before.all & dependency.source.executed);
    });
  }
}

/// The writes that its own scope leaves out may reach it through barriers. Those have to go on leading there,
/// back to the first that takes in all of them. One that stays anyway serves in place of a later one.
void NeedFinder::add_consumer(const vulkan::Scope& source, Usages concerned) {
  const Usages left_out = running_.all & all_writes() & concerned & ~source.accessed;
  if (left_out == 0) return;
  std::vector<Link> links;
  bool is_served = false;
  for (auto node = window_.rbegin();
       node != window_.rend() && !(is_served && (node->after.all & left_out) != 0); ++node) {
    for (std::size_t index = 0; index < node->dependencies.size(); ++index) {
      const Link link{&*node, index};
      if ((link->destination.stages & source.stages) == 0 || (link->source.accessed & left_out) == 0 ||
          node->is_repeat[index])
        continue;
      const bool serves = link->is_plain && link->covers == QueueDependency::Covers::All &&
                          includes(link->source.accessed, left_out) && (node->after.all & left_out) == 0;
      if (serves && (!is_served || link.need().source.stages != 0)) links.assign(1, link);
      if (!serves && !is_served) links.push_back(link);
      is_served |= serves;
    }
  }
  for (const Link& link : links) {
    const vulkan::StageMask shared =
        link->destination.stages & source.stages & vulkan::stages_of(running_.all);
    BarrierNeeds::Dependency& need = link.need();
    need.source.accessed |= link->source.accessed & left_out;
    need.source.stages |= vulkan::stages_of(need.source.accessed);
    need.destination.stages |= std::bit_floor(shared);
    need.keeps_masks |= shared == 0;
    link.node->needs->add_doubt(BarrierNeeds::Doubt::Chain);
  }
}

void NeedFinder::add_transition(std::optional<std::size_t> dependency, const Resource* resource,
                                std::optional<ByteRegion> where) {
  Node& node = window_.back();
  ++gap_;
  const std::size_t end = dependency ? *dependency + 1 : node.dependencies.size();
  for (std::size_t index = dependency.value_or(0); index < end; ++index) {
    const QueueDependency& carrier = node.dependencies[index];
    BarrierNeeds::Dependency& need = node.needs->dependencies[index];
    // The presentation engine's read is not seen, but the wait for it is.
    if (resource == nullptr || resource->is_swapchain) {
      need.keeps_masks |= acquired_ != 0 && dependency && (carrier.source.stages & acquired_) == 0;
      need.source.stages |= carrier.source.stages & acquired_ & (0 - (carrier.source.stages & acquired_));
      if (acquired_ != 0) add_chain_from_acquire(carrier.source.stages);
    }
    if (where) continue;
    need.keeps_masks = true;
    note(carrier.source.executed | carrier.destination.executed, true);
  }
  if (!where) return;
  Record record = record_of({.writes = true, .call = node.call, .resource = resource, .where = *where});
  record.replaces = dependency && node.dependencies[*dependency].covers == QueueDependency::Covers::Range;
  record.time = record.since = node.time;
  record.carrier = dependency;
  check(record);
  keep(record);
}

/// A barrier since the wait may be what leads from its stages to these.
void NeedFinder::add_chain_from_acquire(vulkan::StageMask stages) {
  if ((stages & acquired_ & ~vulkan::mask_of(vulkan::PipelineStage::Bottom)) != 0) return;
  for (Node& node : window_) {
    for (std::size_t index = 0; index < node.dependencies.size() && &node != &window_.back(); ++index) {
      const QueueDependency& dependency = node.dependencies[index];
      if ((dependency.source.stages & acquired_) == 0 || (dependency.destination.stages & stages) == 0)
        continue;
      node.needs->dependencies[index].keeps_masks = true;
      node.needs->add_doubt(BarrierNeeds::Doubt::Chain);
    }
  }
}

NeedFinder::Record NeedFinder::record_of(const QueueAccess& access) const {
  return {access, submission_, time_, time_};
}

void NeedFinder::add_accesses(std::span<const QueueAccess> accesses) {
  batch_.clear();
  for (const bool writes : {false, true}) {
    for (const QueueAccess& access : accesses) {
      if (access.writes == writes) check(batch_.emplace_back(record_of(access)));
    }
  }
  for (const Record& record : batch_) keep(record);
}

void NeedFinder::begin_attachments(std::span<const QueueAccess> accesses) {
  for (const QueueAccess& access : accesses) {
    Record record = record_of(access);
    record.replaces = false;
    check(record);
  }
}

void NeedFinder::end_attachments(std::span<const QueueAccess> accesses) {
  for (const QueueAccess& access : accesses) {
    const auto is_replaced = [&](const ByteRegion& where, const Record& /*earlier*/) {
      return access.replaces && access.where.contains(where);
    };
    reads_.search(access.where, is_replaced);
    writes_.search(access.where, is_replaced);
    note(access.usages, false);
    keep(record_of(access));
  }
}

void NeedFinder::check(Record& record) {
  note(record.usages, false);
  const std::size_t oldest = submissions_.front().first;
  const auto meet = [&](const ByteRegion& where, Record& earlier) {
    if (earlier.submission < oldest) return true;
    // Nothing can lie between two of one stretch, and each stands for itself.
    if (earlier.time == record.time) return false;
    const bool is_settled =
        record.writes ? earlier.read_at < record.time : includes(earlier.visible_to, record.usages);
    bool is_ordered = is_settled;
    if (!is_settled) {
      Pair pair{window_, earlier, record};
      is_ordered = pair.give();
      if (is_ordered && !record.writes && (pair.is_whole() || record.where.contains(where)))
        earlier.visible_to |= record.usages;
    }
    if (!is_ordered) return false;
    if (!record.writes && record.where.contains(where))
      earlier.read_at = std::min(earlier.read_at, record.time);
    if (!record.replaces || !record.where.contains(where)) return false;
    if (record.is_by_shader && earlier.writes) record.since = std::min(record.since, earlier.since);
    return true;
  };
  if (!writes_.search(record.where, meet) || (record.writes && !reads_.search(record.where, meet)))
    add_unbounded(record.usages != 0 ? record.usages : usages_of(kDeviceStages));
}

void NeedFinder::keep(const Record& record) {
  if (reads_.size() + writes_.size() >= kMostOpenAccesses) {
    for (AccessTable<Record>* table : {&reads_, &writes_})
      table->erase_if([](const Record& /*any*/) { return true; });
    add_unbounded(running_.all);
  }
  (record.writes ? writes_ : reads_).put(record.where, record.usages, record);
}

void NeedFinder::add_unbounded(Usages usages) { note(usages, true); }

void NeedFinder::note(Usages usages, bool is_unbounded) {
  const Usages unbounded = is_unbounded ? usages : 0;
  const auto add = [&](Seen& seen) { seen = {seen.all | usages, seen.unbounded | unbounded}; };
  ++gap_;
  add(since_full_barrier_);
  add(running_);
  add(submissions_.back().second);
  // An earlier barrier has seen all that a later one has.
  for (auto node = window_.rbegin(); node != window_.rend() && !(includes(node->after.all, usages) &&
                                                                 includes(node->after.unbounded, unbounded));
       ++node)
    add(node->after);
}

/// No later access can bear on the barrier. Accesses that have no bounds may conflict with any other, so it
/// has to go on ordering all that came before it against all that came after.
void NeedFinder::close(const Node& node, bool is_cut) {
  open_dependencies_ -= node.dependencies.size() + 1;
  const auto conflict = [](Usages some, Usages other) {
    return some != 0 && other != 0 && ((some | other) & all_writes()) != 0;
  };
  const bool has_unbounded =
      conflict(node.before.unbounded, node.after.all) || conflict(node.before.all, node.after.unbounded);
  for (std::size_t index = 0; index < node.dependencies.size(); ++index) {
    const QueueDependency& dependency = node.dependencies[index];
    BarrierNeeds::Dependency& need = node.needs->dependencies[index];
    if (node.is_repeat[index]) continue;
    if (is_cut || ((!node.follows_work || node.after.all == 0) && !is_empty(dependency))) {
      node.needs->add_doubt(BarrierNeeds::Doubt::Edge);
      need.keeps_masks |= is_cut;
    }
    // An empty one can still make writes available, or visible, for another.
    if (!has_unbounded ||
        (is_empty(dependency) && (dependency.source.accessed | dependency.destination.accessed) == 0))
      continue;
    node.needs->add_doubt(BarrierNeeds::Doubt::Unbounded);
    const Usages written = node.before.all & dependency.source.accessed & all_writes();
    need.keeps_masks |= node.may_lead_on || !includes(dependency.source.executed, node.before.all) ||
                        !includes(dependency.destination.executed, node.after.all);
    need.source.stages |= vulkan::stages_of(node.before.all);
    need.source.accessed |= written;
    need.destination.stages |= vulkan::stages_of(node.after.all);
    need.destination.accessed |= node.after.all & dependency.destination.accessed;
  }
}

void NeedFinder::finish(bool is_cut) {
  for (; !window_.empty(); window_.pop_front()) close(window_.front(), is_cut);
}

}  // namespace pm4
