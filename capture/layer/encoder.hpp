#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "capture/layer/objects.hpp"
#include "capture/layer/tables.hpp"
#include "trace/capture_file/fields.hpp"

namespace pm4::layer {

/// Turns Vulkan structs into their stored form, by the generated tables. vulkan::Value reads it back.
class Encoder {
 public:
  explicit Encoder(const Objects& objects) : objects_(objects) {}

  void write(pm4cap::FieldWriter& out, const Type& type, const void* value) { write(out, type, value, 0); }
  /// Appends the arguments of a call as one text field.
  void write_arguments(pm4cap::FieldWriter& out, Slot slot, const void* arguments);

  /// The objects that have been referred to. Handles are looked up anew after this.
  std::vector<std::shared_ptr<const Entry>> take_references();

 private:
  struct SeenHandle {
    VkObjectType type;
    std::uint64_t object;
    std::string name;
  };

  void write(pm4cap::FieldWriter& out, const Type& type, const void* value, unsigned depth);
  void write_any_arguments(pm4cap::FieldWriter& out, const Type& type, const void* arguments);
  void write_member(pm4cap::FieldWriter& out, const Member& member, const void* parent, unsigned depth);
  void write_handle(pm4cap::FieldWriter& out, VkObjectType type, std::uint64_t handle);

  const Objects& objects_;
  pm4cap::FieldWriter arguments_;
  /// Spares the lock of `objects_`. What a command buffer uses is not destroyed while it is being recorded.
  std::unordered_map<std::uint64_t, SeenHandle> seen_;
  std::vector<std::shared_ptr<const Entry>> references_;
};

}  // namespace pm4::layer
