#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/pm4cap/writer.hpp"

namespace pm4::layer {

/// A record that is kept in memory, and goes into the capture once something that is captured refers to it.
struct Entry {
  explicit Entry(pm4cap::RecordType of_type);

  /// Writes it and all that it refers to, unless the writer has them. The writer's lock guards this.
  void write(pm4cap::Writer& writer) const;

  pm4cap::RecordType type;
  std::uint64_t id;
  std::string bytes;
  std::vector<std::shared_ptr<const Entry>> references;
  mutable std::uint64_t written_in = 0;  ///< An epoch of the writer.
};

/// Writes the schema unless the writer has it.
void write_schema(pm4cap::Writer& writer);

/// The debug names and create infos of a device's live objects. It may be used on any thread.
class Objects {
 public:
  struct Known {
    std::shared_ptr<const Entry> creation;
    std::string name;
    std::vector<VkImage> images;  ///< Of a swapchain.
    /// Counts the process's objects of its type from 0, as they are made or else first used.
    std::optional<std::uint64_t> ordinal;

    /// The name or, without one, the ordinal, in the form that api::split_name() reads.
    std::string stored_name() const;
  };

  /// Returns its ordinal.
  std::uint64_t add(VkObjectType type, std::uint64_t handle, std::shared_ptr<const Entry> creation);
  void set_name(VkObjectType type, std::uint64_t handle, const char* name);
  void set_images(VkSwapchainKHR swapchain, std::vector<VkImage> images);
  std::vector<VkImage> images_of(VkSwapchainKHR swapchain) const;
  /// Drivers use the handle of a destroyed object again.
  void forget(VkObjectType type, std::uint64_t handle) noexcept;
  Known find(VkObjectType type, std::uint64_t handle) const;

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::uint64_t, VkObjectType>, Known> known_;
};

template <class Handle>
std::uint64_t number_of(Handle handle) {
  return reinterpret_cast<std::uint64_t>(handle);
}

}  // namespace pm4::layer
