#include "analysis/shaders/indirect.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <pm4/error.hpp>

#include "cp/packet_reads.hpp"
#include "cp/work/access_reader.hpp"
#include "trace/buffer_map.hpp"

namespace pm4 {
namespace {

/// What the packets and shaders of one queue may have written.
class QueueWrites {
 public:
  void add(Address va, Bytes size, const Step& step) {
    if (size.count == 0) return;
    if (writers_.empty() || writers_.back().id != step.id) writers_.push_back(PacketLink::of(step));
    const auto ignore = [](const Mapping& /*mapping*/) {};
    ranges_.clear(va, size, ignore, ignore);
    ranges_.map({.va = va, .size = size, .buffer = {.id = writers_.size() - 1}});
  }
  void add_unbounded(const PacketLink& packet) { unbounded_ = packet; }

  void cast_doubt(std::span<const AddressRange> read, IndirectWork& work) const {
    for (const AddressRange& range : read) {
      const Mapping* met = ranges_.find(range.va);
      const auto next = ranges_.mappings().lower_bound(range.va);
      if (met == nullptr && next != ranges_.mappings().end() && next->first - range.va < range.size)
        met = &next->second;
      if (met == nullptr || work.is_overwritten) continue;
      work.writer = writers_[met->buffer.id];
      work.is_overwritten = true;
    }
    if (!work.writer) work.writer = unbounded_;
  }

 private:
  AddressSpace ranges_;  ///< A buffer's id is an index into `writers_`.
  std::vector<PacketLink> writers_;
  std::optional<PacketLink> unbounded_;
};

class IndirectFinder {
 public:
  IndirectFinder(const Session& session, std::size_t submission,
                 const std::shared_ptr<const Contents>& contents)
      : memory_(*contents->memory), cp_(session.trace()) {
    shaders_.begin(session.trace().device_of(submission).gpu, &memory_);
    cp_.begin_submission(submission, *contents);
    std::optional<PacketLink> caller;
    for (Walker walker{session, submission, contents}; const Step* step = walker.next();
         walker.skip_padding()) {
      const Effects& effects = cp_.visit(*step);
      const Ib::Status status = step->ib->status;
      const bool is_unread = status == Ib::Status::Missing || status == Ib::Status::Partial;
      if (step->kind == Step::Kind::LeaveIb && is_unread && caller)
        queues_[cp_.queue()].add_unbounded(*caller);
      if (step->kind != Step::Kind::Packet) continue;
      if (step->packet.category() == Category::Control) caller = PacketLink::of(*step);
      if (is_work(*step)) add_work(*step);
      if (effects.is_opaque || effects.launch || !effects.accesses.empty()) add_writes(*step, effects);
    }
  }

  std::vector<IndirectWork> finish() && {
    std::vector<IndirectWork> all;
    for (Found& found : found_) {
      // The members of a gang run beside each other, whichever the walk takes first.
      for (const auto& [queue, writes] : queues_) {
        if (queue != found.queue) writes.cast_doubt(found.read, found.work);
      }
      IndirectWork& work = found.work;
      if (work.is_overwritten) {
        work.arguments.clear();
        if (work.has_count_in_memory) work.count.reset();
      }
      if (work.is_overwritten || !work.arguments.empty() || (work.has_count_in_memory && work.count))
        all.push_back(std::move(work));
    }
    return all;
  }

 private:
  struct Found {
    IndirectWork work;
    std::uint32_t queue = 0;
    std::array<AddressRange, 2> read{};  ///< The arguments and the count.
  };

  bool read(Vmid vmid, Address va, std::span<std::uint32_t> into) const {
    const DwordView view = memory_.read(vmid, va, Dwords{into.size()});
    if (view.size() != into.size() || va.value() % 4 != 0) return false;
    for (std::size_t i = 0; i < into.size(); ++i) {
      if (!view.is_known(i)) return false;
      into[i] = view.dwords[i];
    }
    return true;
  }

  void add_work(const Step& step) {
    const std::optional<IndirectArguments> place = locate_arguments(step.packet, cp_);
    if (!place || place->most == 0) return;
    Found& found = found_.emplace_back(Found{.queue = cp_.queue()});
    IndirectWork& work = found.work = {.packet = step.id.index,
                                       .form = static_cast<IndirectWork::Form>(place->size.count),
                                       .has_count_in_memory = place->count.has_value()};
    std::uint32_t count = 0;
    if (!place->count) {
      work.count = place->most;
    } else if (read(step.ib->vmid, *place->count, {&count, 1})) {
      work.count = std::min<std::uint64_t>(count, place->most);
    }
    for (std::uint64_t i = 0; i < std::min<std::uint64_t>(work.count.value_or(0), IndirectWork::kMostListed);
         ++i) {
      IndirectWork::Arguments arguments{};
      const Address va = place->va + Bytes{i * place->stride.count};
      if (!read(step.ib->vmid, va, std::span{arguments}.first(place->size.count))) break;
      work.arguments.push_back(arguments);
    }
    const std::uint64_t records = std::max<std::uint64_t>(work.count.value_or(place->most), 1);
    found.read[0] = {place->va, Bytes{(records - 1) * place->stride.count} + to_bytes(place->size)};
    found.read[1] = place->count ? AddressRange{*place->count, Bytes{4}} : found.read[0];
    queues_[found.queue].cast_doubt(found.read, work);
  }

  void add_writes(const Step& step, const Effects& effects) {
    QueueWrites& writes = queues_[cp_.queue()];
    bool is_unbounded = effects.is_opaque || (effects.launch && effects.launch->is_generated);
    for (const MemoryAccess& access : effects.accesses) {
      if (!access.writes()) continue;
      const std::optional<Bytes> size = access.at_most ? access.at_most : access.size;
      // The control buffer of task shaders and the like are the driver's own.
      if (!size && step.packet.category() == Category::Memory) is_unbounded = true;
      writes.add(access.va, size.value_or(Bytes{4}), step);
      shaders_.note_write(access.va, size.value_or(Bytes{4}));
    }
    if (is_work(step)) {
      const WorkAccesses& work = shaders_.read(step.packet, cp_.state(), step.ib->vmid);
      is_unbounded |= static_cast<bool>(work.unbounded_writes);
      const std::pair version{cp_.queue(), shaders_.version()};
      if (std::exchange(last_version_, version) != version) {
        for (const WorkAccess& access : work.accesses) {
          if (access.writes() && !access.is_private()) writes.add(access.va, access.size, step);
        }
      }
    }
    if (is_unbounded) writes.add_unbounded(PacketLink::of(step));
  }

  const Memory& memory_;
  Processor cp_;
  AccessReader shaders_{AccessReader::Wanted::Writes};
  std::optional<std::pair<std::uint32_t, std::uint64_t>> last_version_;
  std::map<std::uint32_t, QueueWrites> queues_;
  std::vector<Found> found_;
};

}  // namespace

IndirectSizes::IndirectSizes(const Session& session, std::size_t submission, const Contents& contents)
    : session_(&session),
      submission_(submission),
      contents_(std::make_shared<const Contents>(Contents{contents.roots, contents.memory})) {}

const IndirectWork* IndirectSizes::find(const Packet& work, std::uint64_t index) {
  if (!all_) {
    if (!contents_->memory || work.damage() != Damage::None || !execution_of(work).arguments) return nullptr;
    all_.emplace();
    try {
      all_ = IndirectFinder{*session_, submission_, contents_}.finish();
    } catch (const Error&) {
      return nullptr;  // The registers are past a limit, and whoever asked has other answers to give.
    }
  }
  const auto found = std::ranges::lower_bound(*all_, index, {}, &IndirectWork::packet);
  return found != all_->end() && found->packet == index ? &*found : nullptr;
}

}  // namespace pm4
