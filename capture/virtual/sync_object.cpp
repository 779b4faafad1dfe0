#include "capture/virtual/sync_object.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <utility>

#include "capture/virtual/arguments.hpp"

namespace pm4::virtual_gpu {

/// The latest calls of put() by all processes that share the object. Each process replays those of the
/// others.
struct SyncObject::Log {
  enum State : std::uint8_t { kPending, kSignalled, kReset, kStates };

  struct Change {
    /// Its number, from 1, times kStates, plus its state. A later change takes its place in the end.
    std::atomic<std::uint64_t> stamp;
    std::uint64_t point;
  };

  std::atomic<std::uint64_t> count;
  std::array<Change, 1023> changes;

  Change& at(std::uint64_t number) { return changes[number % changes.size()]; }
};

namespace {

std::map<ino_t, std::weak_ptr<SyncObject>>& shared_objects() {
  static auto* const objects = new std::map<ino_t, std::weak_ptr<SyncObject>>;
  return *objects;
}

}  // namespace

void SyncObject::put(std::uint64_t point, const FencePtr& fence) {
  catch_up();
  if (log_) publish(point, fence);
  apply(point, fence);
}

void SyncObject::apply(std::uint64_t point, const FencePtr& fence) {
  if (point == 0) {
    points_.clear();
    fence_ = fence;
  } else {
    const bool follows_pending = fence_ && !fence_->is_signalled();
    fence_ = follows_pending ? Fence::all_of({fence_, fence}) : fence;
    // As in dma_fence_chain_init(), a timeline does not go back.
    points_.push_back({std::max(point, points_.empty() ? 0 : points_.back().value), fence_});
    while (points_.size() > 1 && points_[1].fence->is_signalled()) points_.pop_front();
  }
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    if (waiter.owner.expired()) continue;
    if (const FencePtr found = fence_at(waiter.point)) {
      waiter.callback(found);
    } else {
      waiters_.push_back(std::move(waiter));
    }
  }
}

FencePtr SyncObject::fence_at(std::uint64_t point) const {
  if (point == 0) return fence_;
  const auto found = std::ranges::lower_bound(points_, point, {}, &Point::value);
  return found == points_.end() ? nullptr : found->fence;
}

FencePtr SyncObject::find(std::uint64_t point) {
  catch_up();
  return fence_at(point);
}

void SyncObject::when_submitted(std::uint64_t point, const std::shared_ptr<void>& owner,
                                std::function<void(const FencePtr&)> callback) {
  if (const FencePtr found = find(point)) return callback(found);
  std::erase_if(waiters_, [](const Waiter& waiter) { return waiter.owner.expired(); });
  waiters_.push_back({point, owner, std::move(callback)});
}

std::uint64_t SyncObject::last_submitted() {
  catch_up();
  return points_.empty() ? 0 : points_.back().value;
}

std::uint64_t SyncObject::last_signalled() {
  catch_up();
  const auto pending = std::ranges::partition_point(points_, &Fence::is_signalled, &Point::fence);
  return pending == points_.begin() ? 0 : std::prev(pending)->value;
}

void SyncObject::share(KeptDescriptor file) {
  void* const memory = mmap(nullptr, sizeof(Log), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  require(memory != MAP_FAILED, ENOMEM);
  log_.reset(static_cast<Log*>(memory), [](Log* log) { munmap(log, sizeof(Log)); });
  shared_objects()[describe(file.get()).inode] = weak_from_this();
  file_ = std::move(file);
}

void SyncObject::publish(std::uint64_t point, const FencePtr& fence) {
  const std::uint64_t number = ++log_->count;
  // If another process came between, this change is replayed after that one.
  if (number == changes_seen_ + 1) changes_seen_ = number;
  const std::uint64_t stamp = number * Log::kStates;
  log_->at(number).point = point;
  log_->at(number).stamp = stamp + (fence ? Log::kPending : Log::kReset);
  if (!fence) return;
  fence->then([log = log_, number, stamp, owner = getpid()](int) {
    std::uint64_t pending = stamp;
    if (owner == getpid()) log->at(number).stamp.compare_exchange_strong(pending, stamp + Log::kSignalled);
  });
}

void SyncObject::catch_up() {
  if (!log_) return;
  const std::uint64_t count = log_->count;
  changes_seen_ = std::max(changes_seen_, count - std::min<std::uint64_t>(count, log_->changes.size()));
  while (changes_seen_ < count) {
    const std::uint64_t number = changes_seen_ + 1;
    const std::uint64_t stamp = log_->at(number).stamp;
    if (stamp / Log::kStates < number) return;  // It is being written.
    changes_seen_ = number;
    const auto probe = [log = log_, number] {
      return log->at(number).stamp == number * Log::kStates ? std::nullopt : std::optional{0};
    };
    apply(log_->at(number).point, stamp % Log::kStates == Log::kReset ? nullptr : Fence::foreign(probe));
  }
}

int SyncObject::export_descriptor() {
  if (!log_) {
    share(make_memory_file(Role::SyncObject, sizeof(Log)));
    if (points_.empty()) publish(0, fence_);
    for (const Point& point : points_) publish(point.value, point.fence);
  }
  return file_.give();
}

std::shared_ptr<SyncObject> SyncObject::import_descriptor(int descriptor) {
  const Described described = describe(descriptor);
  require(described.role == Role::SyncObject && described.size == sizeof(Log));
  if (std::shared_ptr<SyncObject> known = shared_objects()[described.inode].lock()) return known;
  auto object = std::make_shared<SyncObject>();
  object->share(KeptDescriptor{descriptor});
  return object;
}

bool SyncObject::poll_shared() {
  std::erase_if(shared_objects(), [](const auto& each) { return each.second.expired(); });
  bool is_awaited = false;
  for (const auto& [inode, shared] : shared_objects()) {
    const std::shared_ptr<SyncObject> object = shared.lock();
    if (!object) continue;
    std::erase_if(object->waiters_, [](const Waiter& waiter) { return waiter.owner.expired(); });
    if (!object->waiters_.empty()) object->catch_up();
    is_awaited |= !object->waiters_.empty();
  }
  return is_awaited;
}

}  // namespace pm4::virtual_gpu
