#include "analysis/hazards/conflicts.hpp"

#include <algorithm>
#include <array>

#include "trace/buffer_map.hpp"
#include "trace/submission_reader.hpp"

namespace pm4 {
namespace {

using Belief = vulkan::SubmissionOrder::Belief;

/// Past so many accesses or sync packets, the older half is forgotten.
constexpr std::size_t kMostRemembered = 1 << 16;
/// Likewise for the accesses of one packet that are compared with each other, or reported.
constexpr std::size_t kMostOfOnePacket = 256;

/// Where the bytes of other parts lie in an image is not worked out.
bool starts_image(const ByteRegion& where) {
  return where.subresources.first_level == 0 && where.subresources.first_layer == 0;
}

bool may_miss(const ListedAccess& access, const ListedAccess& other) {
  constexpr std::uint64_t kLongestVertex = 256;
  switch (access.touches) {
    case Touches::AtMost: return true;
    case Touches::Vertices: return other.where.first >= access.where.first + kLongestVertex;
    case Touches::Box: return other.touches == Touches::Box || (is_target(other.path.agent) && access.writes);
    default: return false;
  }
}

}  // namespace

std::string_view name_of(ConflictType type) {
  constexpr std::array kNames{"read-after-write", "write-after-read", "write-after-write"};
  return kNames[static_cast<std::size_t>(type)];
}

const vulkan::SubmissionOrder& ConflictFinder::order(Belief belief) {
  return orders_.try_emplace(belief, session_.trace(), belief).first->second;
}

void ConflictFinder::begin_submission(std::size_t submission, std::shared_ptr<const Contents> contents) {
  submission_ = submission;
  list_.begin_submission(submission, std::move(contents));
  tables_ = &devices_[session_.trace().submissions()[submission].device];
  may_repeat_ = false;
  // Without calls, nothing shows whether the CPU waited in between.
  const vulkan::SubmissionOrder* known = session_.trace().calls ? &order(Belief::Likely) : nullptr;
  const bool is_known = known != nullptr && known->queue_of(submission);
  // Many small submissions that nothing waits for must not each cost a look at all that is kept.
  const std::size_t kept = tables_->reads.size() + tables_->writes.size();
  if (is_known && kept < 2 * most_kept_) return;
  forget([&](const Record& record) {
    return !is_known || known->was_seen_to_end(record.packet.id.submission, submission);
  });
  most_kept_ = tables_->reads.size() + tables_->writes.size();
}

void ConflictFinder::forget(const std::function<bool(const Record&)>& is_over) {
  Moment oldest = UINT64_MAX;
  for (auto& [device, tables] : devices_) {
    for (AccessTable<Record>* table : {&tables.reads, &tables.writes}) {
      table->erase_if([&](const Record& record) {
        const bool is_erased = is_over(record);
        if (!is_erased) oldest = std::min(oldest, record.moment);
        return is_erased;
      });
    }
  }
  for (QueueOrder& queue : queues_) queue.forget_before(oldest);
  may_repeat_ = false;
}

void ConflictFinder::visit_any(const Step& step, const Effects& effects, const Processor& cp) {
  queue_ = cp.queue();
  if (queue_ >= queues_.size()) queues_.resize(queue_ + 1);
  QueueOrder& queue = queues_[queue_];
  if (step.kind != Step::Kind::Packet) {
    if (step.kind == Step::Kind::LeaveIb && step.ib->status != Ib::Status::Present) queue.lose_track(now_);
    may_repeat_ = false;
    return;
  }
  if (step.is_unreachable) return;
  now_ = moment_of(step.id);
  const bool is_dma = effects.starts_dma();
  if (!is_dma) queue.visit(step, effects, queue_);
  if (effects.launch || !effects.accesses.empty()) visit_accesses(step, effects, cp);
  if (is_dma) queue.visit(step, effects, queue_);
  if (effects.sync || effects.is_opaque || step.packet.category() == Category::Sync) may_repeat_ = false;

  if (tables_->reads.size() + tables_->writes.size() < kMostRemembered && queue.size() < kMostRemembered)
    return;
  std::vector<Moment> moments{queue.median()};
  forget([&moments](const Record& record) {
    moments.push_back(record.moment);
    return false;
  });
  const auto middle = moments.begin() + std::ssize(moments) / 2;
  std::ranges::nth_element(moments, middle);
  const Moment cut = std::max(moments.size() > kMostRemembered / 2 ? *middle : 0,
                              queue.size() > kMostRemembered / 2 ? queue.median() : 0);
  forget([cut](const Record& record) { return record.moment <= cut; });
}

void ConflictFinder::visit_accesses(const Step& step, const Effects& effects, const Processor& cp) {
  step_ = &step;
  state_ = &cp.state();
  accesses_ = list_.read(step, effects, cp, may_repeat_ && wanted_ == Wanted::Hazards);
  if (effects.launch && list_.has_unbounded()) ++unjudged_;
  taken_.clear();
  new_writes_.clear();
  // Reads go first, since a write erases what it replaces.
  for (const ListedAccess& access : accesses_) {
    if (!access.writes) visit_read(access);
  }
  for (const ListedAccess& access : accesses_) {
    if (access.writes) visit_write(access);
  }
  for (const Record& record : new_writes_) tables_->writes.put(record.where, tag_of(record), record);
  if (!new_writes_.empty()) ++writes_;
  const auto is_target_write = [](const Record& record) {
    return is_target(record.path.agent) && !record.is_update;
  };
  may_repeat_ = (effects.launch || (may_repeat_ && accesses_.empty())) && taken_.empty() &&
                std::ranges::all_of(new_writes_, is_target_write);
}

std::uint64_t ConflictFinder::tag_of(const ListedAccess& access) const {
  return std::uint64_t{queue_} << 32 | std::uint64_t{std::bit_cast<std::uint16_t>(access.path.caches)} << 8 |
         static_cast<std::uint64_t>(access.path.agent) << 1 | (access.is_metadata ? 1U : 0U);
}

ConflictFinder::Record ConflictFinder::record_of(const ListedAccess& access) const {
  Record record{access, PacketLink::of(*step_), queue_, step_->ib->vmid};
  record.is_conditional = step_->is_conditional;
  return record;
}

/// Whether another access of the packet does that to the same bytes.
bool ConflictFinder::also(const ListedAccess& access, bool OrderedAccess::* does) const {
  return std::ranges::any_of(accesses_.first(std::min(accesses_.size(), kMostOfOnePacket)),
                             [&](const ListedAccess& other) {
                               return &other != &access && other.*does && other.where.overlaps(access.where);
                             });
}

void ConflictFinder::visit_read(const ListedAccess& access) {
  const std::uint64_t tag = tag_of(access);
  if (Record* same = tables_->reads.find(access.where, tag); same != nullptr && same->clean_at == writes_) {
    same->moment = access.moment;
    same->packet = PacketLink::of(*step_);
    same->is_conditional = step_->is_conditional;
    return;
  }
  Record record = record_of(access);
  bool is_clean = wanted_ == Wanted::Hazards;
  tables_->writes.search(access.where, [&](const ByteRegion& /*where*/, Record& write) {
    record.is_update = also(access, &ListedAccess::writes);
    is_clean &= !meet(write, record);
    // The next write to a target has to look for this read.
    if (std::exchange(write.clean_at, 0) != 0) is_clean = false;
    return false;
  });
  record.clean_at = is_clean ? writes_ : 0;
  tables_->reads.put(access.where, tag, record);
}

void ConflictFinder::visit_write(const ListedAccess& access) {
  const bool repeats_freely = is_target(access.path.agent) && wanted_ == Wanted::Hazards;
  if (Record* same = repeats_freely ? tables_->writes.find(access.where, tag_of(access)) : nullptr;
      same != nullptr && same->clean_at != 0) {
    same->moment = access.moment;
    same->packet = PacketLink::of(*step_);
    same->is_conditional = step_->is_conditional;
    return;
  }
  Record record = record_of(access);
  const bool is_read_apart = also(access, &ListedAccess::reads);
  record.is_update = is_read_apart || (access.reads && is_shader(access.path.agent));
  record.clean_at = is_read_apart ? 0 : 1;
  record.held = assumed_held(access.path.agent);
  if (is_shader(access.path.agent)) record.inputs = list_.inputs_of(*step_, *state_);
  const auto visit = [&](const ByteRegion& where, Record& earlier) {
    if (earlier.moment == record.moment) {
      earlier.is_update = true;
      return false;
    }
    meet(earlier, record);
    if (earlier.queue == queue_)
      record.held |=
          queues_[queue_].not_invalidated_since(earlier.moment, earlier.path.caches | earlier.held);
    if (earlier.writes) earlier.clean_at = 0;
    return !record.is_conditional && access.where.contains(where) && access.touches <= Touches::Some;
  };
  tables_->writes.search(access.where, visit);
  tables_->reads.search(access.where, visit);
  new_writes_.push_back(record);
}

/// Whether it may still be running, as far as anything but the current queue's packets goes.
bool ConflictFinder::is_concurrent(const Record& earlier) {
  const std::size_t submission = earlier.packet.id.submission;
  if (earlier.vmid != step_->ib->vmid || earlier.moment <= queues_[queue_].lost_at()) return false;
  // The walk does not show when the queues of a gang run.
  if (submission == submission_) return earlier.queue == queue_;
  return !order(Belief::Likely).is_before(submission, submission_);
}

/// Returns whether they are a hazard.
bool ConflictFinder::meet(const Record& earlier, const Record& later) {
  if ((earlier.is_atomic && later.is_atomic) || (earlier.is_metadata && later.is_metadata)) return false;
  // Drivers leave results for shaders to poll.
  if (earlier.path.agent == Agent::Event && is_shader(later.path.agent)) return false;
  if (earlier.where.image != later.where.image && !(starts_image(earlier.where) && starts_image(later.where)))
    return false;
  if (!is_concurrent(earlier)) return false;
  const ByteRegion shared = earlier.where.shared_with(later.where);
  const Ordering ordering =
      earlier.queue == queue_
          ? queues_[queue_].judge(earlier, earlier.held, later, step_->packet, Address{shared.first})
          : Ordering{};
  if (earlier.queue == queue_ && ordering.missing.empty() && wanted_ == Wanted::Hazards) return false;

  const bool is_image = earlier.where.image != 0 || later.where.image != 0;
  Conflict conflict{
      .type = !earlier.writes ? ConflictType::WriteAfterRead
              : later.reads   ? ConflictType::ReadAfterWrite
                              : ConflictType::WriteAfterWrite,
      .earlier = {earlier.packet, earlier.path, earlier.queue},
      .later = {later.packet, later.path, later.queue},
      .shared = shared,
      .resource = session_.resources().find(Address{shared.first}, submission_,
                                            is_image ? Resource::Type::Image : Resource::Type::Buffer),
      .ordering = ordering};
  if (is_false_match(earlier, later, conflict.resource)) return false;
  conflict.doubt = doubt_of(earlier, later, conflict.resource);
  const std::pair key{earlier.moment,
                      (conflict.resource ? conflict.resource.resource->id : shared.first) * 2 +
                          (conflict.is_hazard() ? 1 : 0)};
  if (taken_.size() < kMostOfOnePacket && std::ranges::find(taken_, key) == taken_.end()) {
    taken_.push_back(key);
    take_(conflict, *step_);
  }
  return conflict.is_hazard();
}

bool ConflictFinder::is_false_match(const Record& earlier, const Record& later, const Located& resource) {
  const std::size_t submission = earlier.packet.id.submission;
  // The metadata of one level or layer may lie anywhere in an image's.
  if (resource && resource.resource->image && earlier.where.image != later.where.image &&
      (resource.resource->image->levels > 1 || resource.resource->image->layers > 1))
    return true;
  if (submission == submission_) {
    const CallIndex call = mapping().run_at(later.packet.id.index).call;
    return call != kNoCall && call == mapping().run_at(earlier.packet.id.index).call;
  }
  // Whoever freed the memory had seen the work end.
  const Address va{std::max(earlier.where.first, later.where.first)};
  const Located before = session_.resources().find(va, submission);
  const BufferMap* buffers = session_.trace().device_of(submission).buffers.get();
  const BufferMap::Entry* entry = buffers == nullptr ? nullptr : buffers->find(va, submission);
  return (before && before.resource->is_freed_at(submission_)) ||
         (entry != nullptr && entry->is_freed_at(submission_));
}

Conflict::Doubt ConflictFinder::doubt_of(const Record& earlier, const Record& later,
                                         const Located& resource) {
  using enum Conflict::Doubt;
  if (may_miss(earlier, later) || may_miss(later, earlier)) return DisjointParts;
  const bool is_repeated = earlier.inputs != 0 && earlier.inputs == list_.inputs_of(*step_, *state_);
  if (earlier.touches != Touches::Whole && later.touches != Touches::Whole && !is_repeated) {
    const bool are_shaders = is_shader(earlier.path.agent) && is_shader(later.path.agent);
    const bool are_updates = earlier.is_update && later.is_update;
    if (are_updates || (are_shaders && earlier.writes && !later.reads)) return DisjointWrites;
  }
  if (earlier.is_conditional && later.is_conditional) return Conditions;
  // A capture that records resources records the host's polls too.
  if (resource && resource.resource->evidence == Evidence::Exact) return None;
  const std::size_t submission = earlier.packet.id.submission;
  return submission != submission_ && order(Belief::Possible).is_before(submission, submission_) ? HostPolls
                                                                                                 : None;
}

void find_conflicts(const Session& session, Range submissions,
                    const std::function<void(const Conflict&, const CallMapping&)>& take) {
  Processor cp{session.trace(), {.registers = Follow::Registers::AllWithinLimits, .waits = true}};
  ConflictFinder finder{session, ConflictFinder::Wanted::All,
                        [&](const Conflict& conflict, const Step& later) {
                          if (submissions.contains(later.id.submission)) take(conflict, finder.mapping());
                        }};
  for (SubmissionReader reader{session, {.last = submissions.last}};
       const LoadedSubmission* next = reader.next();) {
    Walker walker{session, next->index, next->contents};
    cp.begin_submission(next->index, *next->contents);
    finder.begin_submission(next->index, next->contents);
    while (const Step* step = walker.next()) {
      finder.visit(*step, cp.visit(*step), cp);
      walker.skip_padding();
    }
  }
}

}  // namespace pm4
