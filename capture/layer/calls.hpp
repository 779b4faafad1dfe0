#pragma once

// What the hooks are made of. Each object lives around one call to the next layer or the driver. None throws.

#include <cstdint>
#include <memory>
#include <vector>

#include "capture/layer/device.hpp"
#include "capture/layer/queues.hpp"
#include "capture/tap/mapping_collector.hpp"

namespace pm4::layer {

class DeviceCall {
 public:
  /// Takes a device, a queue or a command buffer.
  DeviceCall(const void* handle, Slot slot) noexcept : device(Device::of(handle)), slot_(slot) {}

  template <class Function>
  Function next() const {
    return reinterpret_cast<Function>(device.next[static_cast<std::size_t>(slot_)]);
  }
  template <class Handle>
  void forget(VkObjectType type, Handle handle) const {
    forget_object(type, number_of(handle));
  }

  Device& device;

 protected:
  Slot slot_;

 private:
  void forget_object(VkObjectType type, std::uint64_t handle) const noexcept;
};

/// A call that goes into a command buffer.
class RecordedCall : public DeviceCall {
 public:
  RecordedCall(VkCommandBuffer handle, Slot slot, const void* arguments) noexcept;
  ~RecordedCall();
  RecordedCall(const RecordedCall&) = delete;
  RecordedCall& operator=(const RecordedCall&) = delete;

  CommandBuffer* const buffer;  ///< Null if it is not known.

 private:
  IbCollector collector_;
};

/// A call that makes objects whose create infos are kept.
class Creation : public DeviceCall {
 public:
  Creation(VkDevice handle, Slot slot) noexcept;

  /// `infos` and `handles` have `count` elements each. Returns `result`.
  VkResult finish(VkResult result, VkObjectType type, std::uint16_t info_type, const void* infos,
                  const void* handles, std::uint32_t count) const noexcept;

  mutable tap::MappingCollector made;  ///< The tap fills it in.
  bool is_of_swapchain = false;

 private:
  void add_as_resource(VkObjectType type, std::uint64_t handle, std::uint64_t ordinal, const void* info,
                       std::shared_ptr<const Entry> creation) const;

  std::uint64_t start_ns_;
};

/// A call outside command buffers.
class QueueCall : public DeviceCall {
 public:
  QueueCall(VkQueue queue, Slot slot, const void* arguments) noexcept;
  QueueCall(VkDevice handle, Slot slot, const void* arguments) noexcept;

  /// For a submit, ahead of the driver's call. `has_signals` is for the batch that this ends.
  void add_command_buffer(VkCommandBuffer handle);
  void end_batch(bool has_signals);
  void expect_command_buffers();

  /// Keeps the call, unless it failed or timed out. Returns `result`.
  VkResult finish(VkResult result = VK_SUCCESS) noexcept;

 private:
  const std::shared_ptr<const Entry>& entry();

  VkQueue queue_{};
  const void* arguments_;
  std::uint64_t frame_;
  std::uint64_t start_ns_;
  std::shared_ptr<const Entry> entry_;
  std::vector<PendingBuffer> buffers_;
  std::uint32_t batch_ = 0;
  std::uint32_t first_merged_batch_ = 0;
  SubmitScope scope_;
};

/// For a poll of a fence or semaphore: false if this thread saw the same value since the last call on a
/// queue. A program may poll in a tight loop.
bool is_news(std::uint64_t handle, std::uint64_t value) noexcept;

}  // namespace pm4::layer
