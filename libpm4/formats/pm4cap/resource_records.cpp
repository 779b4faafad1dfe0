#include "formats/pm4cap/resource_records.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "api/vulkan/resources.hpp"
#include "formats/pm4cap/stored_recording.hpp"
#include "support/fields.hpp"

namespace pm4::pm4cap {
namespace {

/// A type is stored as its place in this list.
constexpr std::array kResourceTypes = {Resource::Type::Buffer, Resource::Type::Image,
                                       Resource::Type::Memory, Resource::Type::QueryPool,
                                       Resource::Type::Event,  Resource::Type::DescriptorPool};
constexpr std::uint64_t kIsDestroyed = 1;
constexpr std::uint64_t kIsSwapchain = 2;
constexpr std::uint64_t kIsPlacedByGuess = 4;
constexpr std::size_t kMostPlanes = 4;
constexpr std::size_t kMostResources = 1 << 20;
/// A name is shown again for each address in the resource.
constexpr std::size_t kLongestResourceName = 4096;

/// Empty for a type of a later version.
std::optional<StoredResource> decode_resource(std::string_view bytes) {
  FieldReader in{bytes};
  StoredResource stored{in.number()};
  const std::uint64_t type = in.number();
  if (type >= kResourceTypes.size()) return std::nullopt;
  stored.type = kResourceTypes[type];
  const std::uint64_t flags = in.number();
  stored.is_destroyed = (flags & kIsDestroyed) != 0;
  stored.is_swapchain = (flags & kIsSwapchain) != 0;
  stored.evidence = (flags & kIsPlacedByGuess) != 0 ? Evidence::Inferred : Evidence::Exact;
  stored.handle = in.number();
  stored.name = in.text().substr(0, kLongestResourceName);
  const std::size_t planes = in.count();
  if (planes > kMostPlanes) throw Error{"a resource has too many planes"};
  for (std::size_t i = 0; i < planes; ++i)
    stored.ranges.push_back({Address{in.number()}, Bytes{in.number()}, in.optional(), in.number()});
  stored.creation = in.text();
  if (!in.at_end()) stored.ordinal = in.optional();
  return stored;
}

class ResourceReader {
 public:
  explicit ResourceReader(std::vector<Resource>& resources) : resources_(resources) {}

  void apply(const StoredResource& stored, const ResourceChanges& at, const api::Process& process) {
    const auto known = indexes_.find({at.device, stored.id});
    if (known == indexes_.end() && resources_.size() >= kMostResources) return;
    Resource& resource = known == indexes_.end() ? add(stored, at, process) : resources_[known->second];
    resource.ranges = stored.ranges;
    Bytes size;
    for (Resource::Range& range : resource.ranges) {
      size += range.size;
      const auto memory = range.memory ? indexes_.find({at.device, *range.memory}) : indexes_.end();
      range.memory = memory == indexes_.end() ? std::nullopt : std::optional{memory->second};
    }
    if (!resource.ranges.empty()) resource.size = size;
    if (!stored.name.empty() && stored.name != resource.name())
      resource.names.push_back({at.next_submission, stored.name});
    if (stored.is_destroyed && !resource.freed_before) resource.freed_before = at.next_submission;
  }

  /// Memory may be freed before what is bound to it is destroyed.
  void end_with_memory() {
    for (const auto& [key, index] : indexes_) {
      std::optional<std::size_t>& end = resources_[index].freed_before;
      for (const Resource::Range& range : resources_[index].ranges) {
        const std::optional<std::size_t> freed =
            range.memory ? resources_[*range.memory].freed_before : std::nullopt;
        if (freed && (!end || *freed < *end)) end = freed;
      }
    }
  }

 private:
  Resource& add(const StoredResource& stored, const ResourceChanges& at, const api::Process& process) {
    Resource resource{.type = stored.type,
                      .device = at.device,
                      .handle = stored.handle,
                      .evidence = stored.evidence,
                      .is_swapchain = stored.is_swapchain,
                      .first_submission = at.next_submission};
    if (stored.ordinal) resource.ordinal = ordinal_of(resource.type, *stored.ordinal);
    if (!stored.creation.empty())
      vulkan::describe_resource(resource, read_object(process, stored.creation).info);
    indexes_[{at.device, stored.id}] = resources_.size();
    return resources_.emplace_back(std::move(resource));
  }

  std::vector<Resource>& resources_;
  std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> indexes_;  ///< By device and id.
};

}  // namespace

std::string encode(const StoredResource& resource) {
  FieldWriter item;
  const auto type = std::ranges::find(kResourceTypes, resource.type) - kResourceTypes.begin();
  item.number(resource.id).number(static_cast<std::uint64_t>(type));
  item.number((resource.is_destroyed ? kIsDestroyed : 0) | (resource.is_swapchain ? kIsSwapchain : 0) |
              (resource.evidence == Evidence::Inferred ? kIsPlacedByGuess : 0));
  item.number(resource.handle).text(resource.name).number(resource.ranges.size());
  for (const Resource::Range& range : resource.ranges)
    item.number(range.va.value()).number(range.size.count).optional(range.memory).number(range.buffer_object);
  return item.text(resource.creation).optional(resource.ordinal).str();
}

void read_resources(const Archive& archive, const StoredRecording& calls,
                    std::span<const ResourceChanges> changes, std::vector<Resource>& resources) {
  ResourceReader reader{resources};
  for (const ResourceChanges& each : changes) {
    const api::Process* process = calls.process_of(each.record.header.stream);
    if (process == nullptr) continue;
    try {
      const Payload payload = archive.unpack(each.record);
      for (FieldReader in{payload.bytes}; !in.at_end();) {
        if (const std::optional<StoredResource> stored = decode_resource(in.text()))
          reader.apply(*stored, each, *process);
      }
    } catch (const Error&) {
      continue;  // Its addresses go without names.
    }
  }
  reader.end_with_memory();
}

}  // namespace pm4::pm4cap
