#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace pm4::virtual_gpu {

class Fence;
using FencePtr = std::shared_ptr<Fence>;
using Fences = std::vector<FencePtr>;

/// The kernel's dma_fence. Like all of the device's state, it is guarded by the device's lock.
class Fence {
 public:
  static FencePtr make() { return std::make_shared<Fence>(); }
  static FencePtr signalled(int error = 0);
  /// Signals when all of these have, with the error of one that has any.
  static FencePtr all_of(const Fences& fences);
  /// One that another process signals. `probe` gives its error, or 0, once it has.
  static FencePtr foreign(std::function<std::optional<int>()> probe);
  /// Signals the foreign fences that are due. Returns whether any is still pending.
  static bool poll_foreign();

  bool is_signalled() const { return is_signalled_; }
  int error() const { return error_; }
  void signal(int error = 0);
  /// Calls back with the error, at once if it has signalled.
  void then(std::function<void(int)> callback);

  FencePtr scheduled;  ///< Of a job: signals when it starts.

 private:
  bool is_signalled_ = false;
  int error_ = 0;
  std::vector<std::function<void(int)>> callbacks_;
};

bool are_signalled(const Fences& fences);
void drop_signalled(Fences& fences);

/// A descriptor that becomes readable when the fence signals.
int export_sync_file(const FencePtr& fence);
/// Refuses a descriptor that is no sync file with `error`.
FencePtr import_sync_file(int descriptor, int error);

}  // namespace pm4::virtual_gpu
