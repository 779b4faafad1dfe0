#include "capture/virtual/fence.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "capture/virtual/arguments.hpp"
#include "capture/virtual/descriptors.hpp"

namespace pm4::virtual_gpu {
namespace {

struct ForeignFence {
  FencePtr fence;
  std::function<std::optional<int>()> probe;
};

/// Never destroyed, as ioctls still come while the program exits.
struct FenceTables {
  std::vector<ForeignFence> foreign;
  std::map<ino_t, FencePtr> pending_files;
  std::deque<std::pair<std::function<void(int)>, int>> due;

  static FenceTables& get() {
    static auto* const tables = new FenceTables;
    return *tables;
  }
};

/// A sync file holds one byte, the error, once it has signalled. If its process dies first, it holds none.
std::optional<int> peek_status(int descriptor) {
  unsigned char error = ECANCELED;
  if (recv(descriptor, &error, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN) return std::nullopt;
  return error;
}

}  // namespace

FencePtr Fence::signalled(int error) {
  FencePtr fence = make();
  fence->signal(error);
  return fence;
}

FencePtr Fence::all_of(const Fences& fences) {
  Fences pending = fences;
  drop_signalled(pending);
  if (pending.size() == 1) return pending.front();
  const auto failed = std::ranges::find_if(fences, &Fence::error);
  if (pending.empty()) return signalled(failed == fences.end() ? 0 : (*failed)->error());
  FencePtr all = make();
  const auto left = std::make_shared<std::size_t>(pending.size());
  for (const FencePtr& fence : pending) {
    fence->then([all, left](int error) {
      if (error != 0) all->error_ = error;
      if (--*left == 0) all->signal(all->error_);
    });
  }
  return all;
}

FencePtr Fence::foreign(std::function<std::optional<int>()> probe) {
  if (const std::optional<int> error = probe()) return signalled(*error);
  return FenceTables::get().foreign.emplace_back(ForeignFence{make(), std::move(probe)}).fence;
}

bool Fence::poll_foreign() {
  std::vector<ForeignFence>& foreign = FenceTables::get().foreign;
  for (ForeignFence& each : std::exchange(foreign, {})) {
    if (const std::optional<int> error = each.probe()) {
      each.fence->signal(*error);
    } else if (each.fence.use_count() > 1 || !each.fence->callbacks_.empty()) {
      foreign.push_back(std::move(each));
    }
  }
  return !foreign.empty();
}

void Fence::signal(int error) {
  if (std::exchange(is_signalled_, true)) return;
  error_ = error;
  // Through a queue, since each point of a long timeline signals the next.
  auto& due = FenceTables::get().due;
  const bool is_outermost = due.empty();
  for (auto& callback : std::exchange(callbacks_, {})) due.emplace_back(std::move(callback), error);
  for (; is_outermost && !due.empty(); due.pop_front()) due.front().first(due.front().second);
}

void Fence::then(std::function<void(int)> callback) {
  if (is_signalled_) return callback(error_);
  callbacks_.push_back(std::move(callback));
}

bool are_signalled(const Fences& fences) { return std::ranges::all_of(fences, &Fence::is_signalled); }

void drop_signalled(Fences& fences) {
  std::erase_if(fences, [](const FencePtr& fence) { return fence->is_signalled(); });
}

int export_sync_file(const FencePtr& fence) {
  SocketEnds ends = make_socket(Role::SyncFile);
  const ino_t inode = describe(ends.given).inode;
  FenceTables::get().pending_files[inode] = fence;
  fence->then(
      [inode, owner = getpid(), kept = std::make_shared<KeptDescriptor>(std::move(ends.kept))](int error) {
        const auto status = static_cast<unsigned char>(error);
        if (owner == getpid()) send(kept->get(), &status, 1, MSG_NOSIGNAL);
        FenceTables::get().pending_files.erase(inode);
      });
  return ends.given;
}

FencePtr import_sync_file(int descriptor, int error) {
  const Described described = describe(descriptor);
  require(described.role == Role::SyncFile, error);
  if (const std::optional<int> status = peek_status(descriptor)) return Fence::signalled(*status);
  const auto& pending = FenceTables::get().pending_files;
  if (const auto own = pending.find(described.inode); own != pending.end()) return own->second;
  return Fence::foreign(
      [kept = std::make_shared<KeptDescriptor>(descriptor)] { return peek_status(kept->get()); });
}

}  // namespace pm4::virtual_gpu
