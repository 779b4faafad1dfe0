#include "capture/layer/resource_log.hpp"

#include <deque>
#include <map>
#include <string>
#include <utility>

#include "capture/tap/locks.hpp"
#include "capture/tap/tap.hpp"
#include "formats/pm4cap/call_records.hpp"

namespace pm4::layer {
namespace {

/// A fault in one of these should name it, even if the file has dropped or never had the time when it lived.
constexpr std::size_t kRememberedResources = 1024;
constexpr std::size_t kResourceRecordSize = 1 << 20;
constexpr std::size_t kMostRanges = 4;

struct Logged {
  pm4cap::StoredResource stored;
  std::shared_ptr<const Entry> creation;
  Bytes size;
  std::optional<std::uint64_t> card;  ///< Once it has a place.
  bool is_written = false;
  std::string encoded;  ///< Empty if it has changed since. A flight recorder stores it again after each cut.
};
/// By id, so an allocation comes before what is bound to it.
using LoggedById = std::map<std::pair<bool, std::uint64_t>, std::shared_ptr<Logged>>;

/// Lock::Resources guards it. It is never destroyed, as calls still come while the program exits.
struct ResourceLog {
  struct OfCard {
    LoggedById known;  ///< Those that are alive, and those that were destroyed lately.
    LoggedById changed;
    std::uint64_t written_in = 0;  ///< An epoch of the writer.
  };

  static ResourceLog& get() {
    static auto* const log = new ResourceLog;
    return *log;
  }
  static LoggedById::key_type rank_of(const Logged& logged) {
    return {logged.stored.type != Resource::Type::Memory, logged.stored.id};
  }

  void note_change(const std::shared_ptr<Logged>& logged) {
    logged->encoded.clear();
    if (!logged->card) return;
    cards[*logged->card].known.emplace(rank_of(*logged), logged);
    cards[*logged->card].changed.emplace(rank_of(*logged), logged);
  }

  void remove(std::map<ResourceKey, std::shared_ptr<Logged>>::iterator place) {
    std::shared_ptr<Logged> logged = std::move(place->second);
    live.erase(place);
    if (!logged->card) return;
    logged->stored.is_destroyed = true;
    note_change(logged);
    destroyed.push_back(std::move(logged));
    if (destroyed.size() <= kRememberedResources) return;
    const Logged& oldest = *destroyed.front();
    if (!oldest.is_written) cards[*oldest.card].changed.erase(rank_of(oldest));
    cards[*oldest.card].known.erase(rank_of(oldest));
    destroyed.pop_front();
  }

  std::map<ResourceKey, std::shared_ptr<Logged>> live;
  std::deque<std::shared_ptr<Logged>> destroyed;
  std::map<std::uint64_t, OfCard> cards;
  std::uint64_t made = 0;
};

void write_logged(std::uint64_t card, const LoggedById& all, pm4cap::Writer& writer) {
  if (all.empty()) return;
  write_schema(writer);
  FieldWriter out;
  for (const auto& [rank, logged] : all) {
    if (out.bytes().size() >= kResourceRecordSize) {
      writer.add_record(pm4cap::calls::kResources, card, out.bytes());
      out.clear();
    }
    if (logged->encoded.empty()) logged->encoded = encode(logged->stored);
    out.text(logged->encoded);
    logged->is_written = true;
  }
  writer.add_record(pm4cap::calls::kResources, card, out.bytes());
}

}  // namespace

std::optional<Resource::Type> resource_type_of(VkObjectType type) {
  switch (type) {
    case VK_OBJECT_TYPE_BUFFER: return Resource::Type::Buffer;
    case VK_OBJECT_TYPE_IMAGE: return Resource::Type::Image;
    case VK_OBJECT_TYPE_QUERY_POOL: return Resource::Type::QueryPool;
    case VK_OBJECT_TYPE_EVENT: return Resource::Type::Event;
    case VK_OBJECT_TYPE_DESCRIPTOR_POOL: return Resource::Type::DescriptorPool;
    case VK_OBJECT_TYPE_DEVICE_MEMORY: return Resource::Type::Memory;
    default: return std::nullopt;
  }
}

void add_resource(const ResourceKey& key, std::shared_ptr<const Entry> creation, Bytes size,
                  bool is_swapchain, std::optional<std::uint64_t> ordinal) {
  auto logged = std::make_shared<Logged>(Logged{
      {.type = key.type, .is_swapchain = is_swapchain, .handle = key.handle}, std::move(creation), size});
  logged->stored.ordinal = ordinal;
  if (logged->creation) logged->stored.creation = logged->creation->bytes;
  const auto lock = hold(tap::Lock::Resources);
  ResourceLog& log = ResourceLog::get();
  if (const auto earlier = log.live.find(key); earlier != log.live.end()) log.remove(earlier);
  logged->stored.id = ++log.made;
  log.live.emplace(key, std::move(logged));
}

void place_resource(const ResourceKey& key, Placement placement) {
  const auto lock = hold(tap::Lock::Resources);
  ResourceLog& log = ResourceLog::get();
  const auto found = log.live.find(key);
  if (found == log.live.end() || found->second->stored.ranges.size() == kMostRanges) return;
  Logged& logged = *found->second;
  if (placement.range.size.count == 0) placement.range.size = logged.size;
  logged.card = placement.card;
  logged.stored.evidence = placement.evidence;
  logged.stored.ranges.push_back(placement.range);
  log.note_change(found->second);
}

std::optional<Placement> placement_of(const ResourceKey& key) {
  const auto lock = hold(tap::Lock::Resources);
  const ResourceLog& log = ResourceLog::get();
  const auto found = log.live.find(key);
  if (found == log.live.end() || !found->second->card) return std::nullopt;
  const Logged& logged = *found->second;
  Placement placement{*logged.card, logged.stored.ranges[0], logged.stored.evidence};
  if (key.type == Resource::Type::Memory) placement.range.memory = logged.stored.id;
  return placement;
}

void name_resource(const ResourceKey& key, std::string_view name) {
  auto lock = hold(tap::Lock::Resources);
  ResourceLog& log = ResourceLog::get();
  const auto found = log.live.find(key);
  if (found == log.live.end() || name.empty() || found->second->stored.name == name) return;
  const std::shared_ptr<Logged> logged = found->second;
  const bool is_late = logged->is_written && logged->stored.name.empty();
  logged->stored.name = name;
  log.note_change(logged);
  if (!is_late) return;
  // The file has it without a name, and no submission may follow.
  lock.unlock();
  tap::write([&log, &logged](pm4cap::Writer& writer) {
    const auto inner_lock = hold(tap::Lock::Resources);
    if (log.cards[*logged->card].written_in == writer.epoch())
      write_logged(*logged->card, {{ResourceLog::rank_of(*logged), logged}}, writer);
  });
}

void remove_resource(const ResourceKey& key) {
  const auto lock = hold(tap::Lock::Resources);
  ResourceLog& log = ResourceLog::get();
  if (const auto found = log.live.find(key); found != log.live.end()) log.remove(found);
}

void remove_resources_of(const Objects* device) {
  const auto lock = hold(tap::Lock::Resources);
  ResourceLog& log = ResourceLog::get();
  for (auto next = log.live.lower_bound({device}); next != log.live.end() && next->first.device == device;)
    log.remove(next++);
}

void write_resources(std::uint64_t card, pm4cap::Writer& writer) {
  const auto lock = hold(tap::Lock::Resources);
  ResourceLog& log = ResourceLog::get();
  ResourceLog::OfCard& own = log.cards[card];
  const bool is_afresh = std::exchange(own.written_in, writer.epoch()) != writer.epoch();
  write_logged(card, is_afresh ? own.known : own.changed, writer);
  own.changed.clear();
}

}  // namespace pm4::layer
