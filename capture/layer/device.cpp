#include "capture/layer/device.hpp"

#include <algorithm>

#include "capture/layer/driver_trial.hpp"
#include "capture/layer/queues.hpp"
#include "capture/layer/resource_log.hpp"
#include "capture/tap/tap.hpp"

namespace pm4::layer {
namespace {

/// The list only grows, and a node is used again once its device is gone, so reading it needs no lock.
struct Node {
  std::atomic<void*> key = nullptr;
  std::atomic<Device*> device = nullptr;
  Node* next = nullptr;
};
std::atomic<Node*> devices = nullptr;

Node* find_node(const void* key) {
  Node* node = devices;
  while (node != nullptr && node->key != key) node = node->next;
  return node;
}

/// Counts the command buffers that were dropped, which outdates what threads remember.
std::atomic<std::uint64_t> epoch = 1;

struct Remembered {
  VkCommandBuffer handle;
  CommandBuffer* buffer;
  std::uint64_t epoch;
};
thread_local Remembered remembered{};

/// The loader does this later, but a layer that makes a command buffer or a queue for itself may not.
void share_dispatch_key(VkDevice device, void* handle) {
  *static_cast<void**>(handle) = dispatch_key(device);
}

}  // namespace

void fail() noexcept {
  if (!has_failed.exchange(true))
    tap::warn("the Vulkan layer ran out of memory; later calls are not recorded");
}

Device& Device::of(const void* handle) noexcept { return *find_node(dispatch_key(handle))->device; }

void Device::publish(std::unique_ptr<Device> device, VkDevice handle) {
  device->handle_ = handle;
  for (Node* node = devices; node != nullptr; node = node->next) {
    void* free = nullptr;
    if (!node->key.compare_exchange_strong(free, dispatch_key(handle))) continue;
    node->device = device.release();
    return;
  }
  auto* const node = new Node{dispatch_key(handle), device.get(), devices};
  static_cast<void>(device.release());
  while (!devices.compare_exchange_weak(node->next, node)) continue;
}

std::unique_ptr<Device> Device::withdraw(VkDevice handle) noexcept {
  Node* const node = find_node(dispatch_key(handle));
  std::unique_ptr<Device> device{node->device.exchange(nullptr)};
  node->key = nullptr;
  return device;
}

Device::~Device() {
  ++epoch;
  for (const auto& queue : queues_) remove_queue(queue.first);
  guarded([this] { remove_resources_of(objects.get()); });
}

Engine Device::engine_of(std::uint32_t family) const {
  return family < family_engines.size() ? family_engines[family] : Engine::Other;
}

bool Device::can_watch(std::uint32_t family) {
  // SDMA's NOP is a zero dword, which cannot be told from the unwritten rest of an IB.
  if (!habits.may_be_watched || !speaks_pm4(engine_of(family))) return false;
  const std::scoped_lock lock{trial_mutex_};
  const auto [trial, is_new] = trials_.try_emplace(family, false);
  if (!is_new) return trial->second;
  trial->second = passes_trial(handle_, get_proc_addr, family);
  static std::atomic<bool> has_warned = false;
  if (!trial->second && tap::is_active() && !has_warned.exchange(true))
    tap::warn("the layer cannot follow how this driver writes its IBs, so calls are mapped by inference");
  return trial->second;
}

void Device::add_pool(VkCommandPool pool, std::uint32_t family) {
  const bool is_watched = can_watch(family);
  const std::scoped_lock lock{mutex_};
  pools_[pool] = {is_watched};
}

bool Device::watches(VkCommandPool pool) const {
  const std::scoped_lock lock{mutex_};
  const auto found = pools_.find(pool);
  return found != pools_.end() && found->second.is_watched;
}

void Device::add_command_buffers(const VkCommandBufferAllocateInfo& info, const VkCommandBuffer* handles,
                                 const WatchedIbs& made) {
  const std::scoped_lock lock{mutex_};
  ++epoch;
  std::vector<CommandBuffer*> fresh;
  for (VkCommandBuffer handle : std::span{handles, info.commandBufferCount}) {
    share_dispatch_key(handle_, handle);
    objects->forget(VK_OBJECT_TYPE_COMMAND_BUFFER, number_of(handle));
    std::unique_ptr<CommandBuffer>& buffer = command_buffers_[handle];
    if (buffer) buffer->ibs.drop_freed();
    if (!buffer || buffer->pool != info.commandPool || !buffer->ibs.is_watching()) {
      buffer = std::make_unique<CommandBuffer>(objects);
      fresh.push_back(buffer.get());
    }
    buffer->pool = info.commandPool;
    buffer->radv_version = habits.radv_version;
    buffer->is_secondary = info.level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    buffer->is_allocated = true;
    pools_[info.commandPool].command_buffers.insert(handle);
  }
  // The driver makes one IB for each command buffer that it does not recycle. Any other count leaves their
  // owners in doubt.
  if (fresh.size() != made.size()) return;
  for (std::size_t i = 0; i < made.size(); ++i) fresh[i]->ibs.start(made[i]);
}

CommandBuffer* Device::find(VkCommandBuffer handle) const {
  const Remembered& last = remembered;
  const bool is_remembered = last.handle == handle && last.epoch == epoch.load(std::memory_order_acquire);
  return is_remembered ? last.buffer : look_up(handle);
}

[[gnu::noinline]] CommandBuffer* Device::look_up(VkCommandBuffer handle) const {
  Remembered& last = remembered;
  const std::scoped_lock lock{mutex_};
  const auto found = command_buffers_.find(handle);
  last = {handle, found == command_buffers_.end() ? nullptr : found->second.get(), epoch};
  return last.buffer;
}

std::vector<CommandBuffer*> Device::command_buffers_of(VkCommandPool pool) const {
  const std::scoped_lock lock{mutex_};
  std::vector<CommandBuffer*> buffers;
  const auto found = pools_.find(pool);
  if (found == pools_.end()) return buffers;
  for (VkCommandBuffer handle : found->second.command_buffers) {
    const auto buffer = command_buffers_.find(handle);
    if (buffer != command_buffers_.end() && buffer->second->pool == pool)
      buffers.push_back(buffer->second.get());
  }
  return buffers;
}

void Device::drop_if_destroyed(VkCommandPool pool, std::span<const VkCommandBuffer> handles) {
  const std::scoped_lock lock{mutex_};
  for (VkCommandBuffer handle : handles) {
    // Another pool may already have been given the handle of one that was destroyed.
    const auto found = command_buffers_.find(handle);
    if (found != command_buffers_.end() && found->second->pool == pool) {
      CommandBuffer& buffer = *found->second;
      buffer.ibs.drop_freed();
      if (buffer.is_allocated || buffer.ibs.is_watching()) continue;
      ++epoch;
      command_buffers_.erase(found);
    }
    pools_[pool].command_buffers.erase(handle);
  }
}

void Device::drop_destroyed(VkCommandPool pool) {
  std::unique_lock lock{mutex_};
  const std::unordered_set<VkCommandBuffer>& all = pools_[pool].command_buffers;
  const std::vector<VkCommandBuffer> handles{all.begin(), all.end()};
  lock.unlock();
  drop_if_destroyed(pool, handles);
}

void Device::remove_pool(VkCommandPool pool) {
  const std::scoped_lock lock{mutex_};
  const auto node = pools_.extract(pool);
  if (!node) return;
  ++epoch;
  for (VkCommandBuffer handle : node.mapped().command_buffers) {
    const auto found = command_buffers_.find(handle);
    if (found == command_buffers_.end() || found->second->pool != pool) continue;
    objects->forget(VK_OBJECT_TYPE_COMMAND_BUFFER, number_of(handle));
    command_buffers_.erase(found);
  }
}

void Device::add_queue(VkQueue queue, QueuePlace place) {
  if (queue == nullptr) return;
  share_dispatch_key(handle_, queue);
  layer::add_queue(queue, engine_of(place.family));
  const std::scoped_lock lock{mutex_};
  queues_[queue] = place;
}

QueuePlace Device::place_of(VkQueue queue) const {
  const std::scoped_lock lock{mutex_};
  const auto found = queues_.find(queue);
  return found == queues_.end() ? QueuePlace{} : found->second;
}

}  // namespace pm4::layer
