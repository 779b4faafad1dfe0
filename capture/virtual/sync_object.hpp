#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "capture/virtual/descriptors.hpp"
#include "capture/virtual/fence.hpp"

namespace pm4::virtual_gpu {

/// The kernel's drm_syncobj: nothing, one fence, or a timeline of them. Point 0 stands for the whole.
class SyncObject : public std::enable_shared_from_this<SyncObject> {
 public:
  /// Adds a point or, for point 0, replaces everything. A null fence resets it.
  void put(std::uint64_t point, const FencePtr& fence);
  /// Null if nothing has been submitted for the point.
  FencePtr find(std::uint64_t point);
  /// Calls back with the point's fence as soon as it has one, unless `owner` is gone by then.
  void when_submitted(std::uint64_t point, const std::shared_ptr<void>& owner,
                      std::function<void(const FencePtr&)> callback);

  std::uint64_t last_submitted();
  std::uint64_t last_signalled();

  /// A descriptor with which any process can import it.
  int export_descriptor();
  static std::shared_ptr<SyncObject> import_descriptor(int descriptor);
  /// Catches up with other processes, for the shared objects that something awaits. Returns whether there is
  /// any.
  static bool poll_shared();

 private:
  struct Point {
    std::uint64_t value;
    FencePtr fence;  ///< It covers the earlier points too.
  };
  struct Waiter {
    std::uint64_t point;
    std::weak_ptr<void> owner;
    std::function<void(const FencePtr&)> callback;
  };
  struct Log;

  void apply(std::uint64_t point, const FencePtr& fence);
  FencePtr fence_at(std::uint64_t point) const;
  void share(KeptDescriptor file);
  void publish(std::uint64_t point, const FencePtr& fence);
  void catch_up();

  FencePtr fence_;
  std::deque<Point> points_;  ///< Of those that have signalled, only the last is kept.
  std::vector<Waiter> waiters_;

  KeptDescriptor file_;
  std::shared_ptr<Log> log_;  ///< Set once it is shared.
  std::uint64_t changes_seen_ = 0;
};

}  // namespace pm4::virtual_gpu
