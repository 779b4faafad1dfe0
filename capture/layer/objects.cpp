#include "capture/layer/objects.hpp"

#include <array>
#include <atomic>

#include "capture/layer/tables.hpp"
#include "formats/pm4cap/call_records.hpp"

namespace pm4::layer {
namespace {

std::atomic<std::uint64_t> entries_made = 0;
std::uint64_t epoch_with_schema = 0;

std::uint64_t next_ordinal(VkObjectType type) {
  // The core types have the first numbers. The few of extensions share counters.
  static std::array<std::atomic<std::uint64_t>, 64> counts{};
  const auto number = static_cast<std::size_t>(type);
  return counts[number < 32 ? number : 32 + (number / 1000 + number) % 31]++;
}

}  // namespace

Entry::Entry(pm4cap::RecordType of_type) : type(of_type), id(++entries_made) {}

void Entry::write(pm4cap::Writer& writer) const {
  if (std::exchange(written_in, writer.epoch()) == writer.epoch()) return;
  for (const std::shared_ptr<const Entry>& reference : references) reference->write(writer);
  if (bytes.size() <= pm4cap::kMaxRecordSize) writer.add_record(type, id, bytes);
}

void write_schema(pm4cap::Writer& writer) {
  if (std::exchange(epoch_with_schema, writer.epoch()) != writer.epoch()) {
    writer.add_record(pm4cap::calls::kSchema, 0, kSchema);
  }
}

std::string Objects::Known::stored_name() const {
  return name.empty() && ordinal ? '\0' + std::to_string(*ordinal) : name;
}

std::uint64_t Objects::add(VkObjectType type, std::uint64_t handle, std::shared_ptr<const Entry> creation) {
  const std::scoped_lock lock{mutex_};
  const std::uint64_t ordinal = next_ordinal(type);
  known_[{handle, type}] = {.creation = std::move(creation), .ordinal = ordinal};
  return ordinal;
}

void Objects::set_name(VkObjectType type, std::uint64_t handle, const char* name) {
  const std::scoped_lock lock{mutex_};
  known_[{handle, type}].name = name == nullptr ? "" : name;
}

void Objects::set_images(VkSwapchainKHR swapchain, std::vector<VkImage> images) {
  const std::scoped_lock lock{mutex_};
  known_[{number_of(swapchain), VK_OBJECT_TYPE_SWAPCHAIN_KHR}].images = std::move(images);
}

std::vector<VkImage> Objects::images_of(VkSwapchainKHR swapchain) const {
  return find(VK_OBJECT_TYPE_SWAPCHAIN_KHR, number_of(swapchain)).images;
}

void Objects::forget(VkObjectType type, std::uint64_t handle) noexcept {
  const std::scoped_lock lock{mutex_};
  known_.erase({handle, type});
}

Objects::Known Objects::find(VkObjectType type, std::uint64_t handle) const {
  const std::scoped_lock lock{mutex_};
  Known& known = known_[{handle, type}];
  if (!known.ordinal) known.ordinal = next_ordinal(type);
  return known;
}

}  // namespace pm4::layer
