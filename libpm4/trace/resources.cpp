#include "trace/resources.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "spec/names.hpp"
#include "trace/buffer_map.hpp"

namespace pm4 {
namespace {

/// A real program has a few at one address. The limit keeps a made-up file from costing more.
constexpr std::size_t kMostResourcesTried = 256;

bool is_of_type(const Located& place, std::optional<Resource::Type> type) {
  return !type || place.resource->type == *type;
}

void rank_aliases(std::vector<Located>& live, std::optional<Resource::Type> likely) {
  std::ranges::sort(live, {}, [&](const Located& place) {
    return std::tuple{!is_of_type(place, likely), place.offset, place.range->size, ~place.resource->id};
  });
  for (Located& place : live) place.is_aliased = live.size() > 1;
  if (live.size() > 1 && is_of_type(live[0], likely) && !is_of_type(live[1], likely))
    live[0].is_aliased = false;
}

/// The kernel's buffers stand in for the resources of a device that has none on record.
void add_buffer_objects(const Trace& trace, std::vector<Resource>& resources) {
  std::vector<bool> is_recorded(trace.devices.size());
  for (const Resource& resource : resources) {
    if (resource.evidence == Evidence::Exact && !resource.ranges.empty()) is_recorded[resource.device] = true;
  }
  for (std::size_t device = 0; device < trace.devices.size(); ++device) {
    if (is_recorded[device] || !trace.devices[device].buffers) continue;
    for (const BufferMap::Entry& entry : trace.devices[device].buffers->entries()) {
      if (entry.buffer.id == 0 || entry.is_freed_at(entry.first_submission)) continue;
      resources.push_back({.type = Resource::Type::BufferObject,
                           .device = device,
                           .handle = entry.buffer.handle,
                           .ranges = {{entry.va, entry.size, {}, entry.buffer.id}},
                           .size = entry.size,
                           .first_submission = entry.first_submission,
                           .freed_before = entry.freed_before});
    }
  }
}

}  // namespace

std::string_view name_of(Resource::Type type) {
  static constexpr std::array<std::string_view, 7> kNames = {
      "buffer", "image", "query-pool", "event", "descriptor-pool", "memory", "buffer-object"};
  return kNames[static_cast<std::size_t>(type)];
}

std::string_view Resource::name(std::size_t submission) const {
  if (names.empty()) return {};
  const auto later = std::ranges::upper_bound(names, submission, {}, &Name::first_submission);
  return (later == names.begin() ? later : later - 1)->text;
}

bool Resource::overlaps(Address va, Bytes length) const {
  return std::ranges::any_of(ranges, [&](const Range& range) {
    return va < range.va ? range.va - va < length : va - range.va < range.size && length.count != 0;
  });
}

std::string ordinal_of(Resource::Type type, std::uint64_t number) {
  return std::string{name_of(type)} + '#' + std::to_string(number);
}

Resources::Resources(const Trace& trace, std::vector<Resource> resources) : resources_(std::move(resources)) {
  for (const Submission& submission : trace.submissions()) devices_.push_back(submission.device);
  for (const Device& device : trace.devices) buffers_.push_back(device.buffers);
  add_buffer_objects(trace, resources_);
  std::map<Resource::Type, std::size_t> counts;
  std::set<std::string> taken;
  for (const Resource& resource : resources_) taken.insert(resource.ordinal);
  for (std::uint32_t id = 0; id < resources_.size(); ++id) {
    Resource& resource = resources_[id];
    resource.id = id;
    while (resource.ordinal.empty()) {
      std::string next = ordinal_of(resource.type, counts[resource.type]++);
      if (!taken.contains(next)) resource.ordinal = std::move(next);
    }
    if (resource.type == Resource::Type::BufferObject) continue;
    by_handle_[{resource.type, resource.handle}].push_back(id);
    Index& index = resource.type == Resource::Type::Memory ? memories_ : objects_;
    for (std::uint32_t range = 0; range < resource.ranges.size(); ++range)
      index.places.push_back({id, range});
  }
  for (auto& [handle, ids] : by_handle_) {
    std::ranges::stable_sort(ids, {}, [this](std::uint32_t id) { return resources_[id].first_submission; });
  }
  build(objects_);
  build(memories_);
}

void Resources::build(Index& index) const {
  std::ranges::stable_sort(index.places, {},
                           [this](Place place) { return resources_[place.resource].first_submission; });
  std::vector<IntervalIndex::Interval> intervals;
  intervals.reserve(index.places.size());
  for (const Place place : index.places) {
    const Resource::Range& range = resources_[place.resource].ranges[place.range];
    intervals.emplace_back(range.va.value(), range.va.value() + std::min(range.size.count, Address::kMask));
  }
  index.intervals = IntervalIndex{intervals};
  for (const std::vector<std::uint32_t>& node : index.intervals.nodes()) {
    std::vector<std::size_t>& ends = index.lasts_until.emplace_back();
    for (const std::uint32_t item : node) {
      const std::size_t end = resources_[index.places[item].resource].freed_before.value_or(SIZE_MAX);
      ends.push_back(std::max(end, ends.empty() ? 0 : ends.back()));
    }
  }
}

Located Resources::collect(const Index& index, Address va, std::size_t submission,
                           std::vector<Located>& live) const {
  const std::size_t device = devices_[submission];
  const auto first_submission = [&](std::uint32_t item) {
    return resources_[index.places[item].resource].first_submission;
  };
  const auto end_of = [](const Resource& resource) { return std::pair{resource.freed_before, resource.id}; };
  Located freed;
  index.intervals.for_each_node(va.value(), [&](std::size_t node) {
    const std::vector<std::uint32_t>& items = index.intervals.nodes()[node];
    auto at = static_cast<std::size_t>(std::ranges::upper_bound(items, submission, {}, first_submission) -
                                       items.begin());
    for (std::size_t tried = 0; at-- > 0 && tried < kMostResourcesTried; ++tried) {
      const Place place = index.places[items[at]];
      const Resource& resource = resources_[place.resource];
      if (resource.device != device) continue;
      const Resource::Range& range = resource.ranges[place.range];
      const Located found{&resource, &range, va - range.va, resource.label(submission),
                          resource.is_freed_at(submission)};
      if (!found.is_freed) {
        live.push_back(found);
      } else if (!freed || end_of(*freed.resource) < end_of(resource)) {
        freed = found;
      }
      if (index.lasts_until[node][at] <= submission) break;
    }
  });
  return freed;
}

/// Once another buffer object has been mapped at the address, what was destroyed there says nothing of it.
bool Resources::is_still_there(const Located& freed, Address va, std::size_t submission) const {
  const BufferMap* buffers = buffers_[devices_[submission]].get();
  const BufferMap::Entry* entry = buffers == nullptr ? nullptr : buffers->find(va, submission);
  if (entry == nullptr) return buffers != nullptr;
  if (freed.range->buffer_object != 0) return entry->buffer.id == freed.range->buffer_object;
  return entry->is_freed_at(submission) && entry->first_submission <= freed.resource->freed_before;
}

Located Resources::find(Address va, std::size_t submission, std::optional<Resource::Type> likely) const {
  if (submission >= devices_.size()) return {};
  std::vector<Located> live;
  for (const Index* index : {&objects_, &memories_}) {
    const Located freed = collect(*index, va, submission, live);
    rank_aliases(live, likely);
    if (!live.empty()) return live.front();
    if (freed && is_still_there(freed, va, submission)) return freed;
  }
  return {};
}

std::vector<Located> Resources::find_all(Address va, std::size_t submission,
                                         std::optional<Resource::Type> likely) const {
  std::vector<Located> live;
  if (submission < devices_.size()) collect(objects_, va, submission, live);
  rank_aliases(live, likely);
  return live;
}

const Resource* Resources::find_handle(Resource::Type type, std::uint64_t handle,
                                       std::size_t submission) const {
  const auto found = by_handle_.find({type, handle});
  if (found == by_handle_.end() || submission >= devices_.size()) return nullptr;
  const std::vector<std::uint32_t>& ids = found->second;
  auto at = std::ranges::upper_bound(ids, submission, {},
                                     [this](std::uint32_t id) { return resources_[id].first_submission; });
  for (std::size_t tried = 0; at != ids.begin() && tried < kMostResourcesTried; ++tried) {
    const Resource& resource = resources_[*--at];
    if (resource.device == devices_[submission]) return &resource;
  }
  return nullptr;
}

std::vector<const Resource*> Resources::named(const std::string& name) const {
  std::vector<const Resource*> found;
  const auto gather = [&](const auto& fits) {
    for (const Resource& resource : resources_) {
      if (fits(resource.ordinal) || std::ranges::any_of(resource.names, fits, &Resource::Name::text))
        found.push_back(&resource);
    }
  };
  gather([&name](std::string_view text) { return text == name; });
  if (found.empty()) gather([&name](std::string_view text) { return fits_pattern(name, text); });
  return found;
}

}  // namespace pm4
