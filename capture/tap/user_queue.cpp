// radeonsi submits to a user-mode queue with USERQ_WAIT, writes to the ring, the doorbell and USERQ_SIGNAL.
// At the last of these, the new part of the ring is the submission.

#include <utility>

#include "capture/tap/chunks.hpp"
#include "capture/tap/handlers.hpp"
#include "capture/tap/live_memory.hpp"
#include "capture/userq.hpp"

namespace pm4::tap {
namespace {

/// Far more than a driver uses. They keep a wild count from becoming a huge allocation.
constexpr std::uint64_t kMaxSyncObjects = 1 << 16;
constexpr Dwords kMaxRingSize{1 << 24};

template <class T>
std::vector<T> array_at(std::uint64_t pointer, std::uint64_t count) {
  std::vector<T> values(count <= kMaxSyncObjects ? count : 0);
  const iovec from{reinterpret_cast<void*>(pointer), std::span{values}.size_bytes()};
  const iovec to{values.data(), from.iov_len};
  if (values.empty() || !copy_from_program({&from, 1}, {&to, 1})) return {};
  return values;
}

std::vector<SyncPoint> sync_objects_at(std::uint64_t pointer, std::uint64_t count) {
  std::vector<SyncPoint> points;
  for (const std::uint32_t handle : array_at<std::uint32_t>(pointer, count)) points.push_back({handle});
  return points;
}

/// What the driver has added to the ring since the last time, unwrapped. Empty if it has added nothing.
std::optional<Submit> take_submission(const std::shared_ptr<Card>& card, std::uint32_t id, Session& session) {
  auto lock = hold(Lock::Cards);
  const auto found = card->user_queues.find(id);
  if (found == card->user_queues.end()) return std::nullopt;
  const UserQueue queue = found->second;
  lock.unlock();

  const LiveMemory memory{card};
  const std::span pointer = memory.read(0, queue.write_pointer, Dwords{2}).dwords;
  std::uint64_t end = pointer.size() == 2 ? pointer[0] | std::uint64_t{pointer[1]} << 32 : queue.taken;
  if (pointer.size() == 2 && queue.engine == Engine::Sdma) end = to_dwords(Bytes{end}).count;
  const Dwords size{end - queue.taken};
  const Dwords start{queue.taken % queue.size.count};
  std::vector<std::uint32_t> dwords;
  if (size <= queue.size) {
    const Dwords first = std::min(size, queue.size - start);
    for (const DwordView part :
         {memory.read(0, queue.ring + start, first), memory.read(0, queue.ring, size - first)})
      dwords.insert(dwords.end(), part.dwords.begin(), part.dwords.end());
  }
  lock.lock();
  if (const auto still = card->user_queues.find(id); still != card->user_queues.end()) {
    still->second.taken = end;
    still->second.waits.clear();
  }
  if (pointer.size() != 2 || dwords.size() != size.count) session.control.lost_user_queue = true;
  if (dwords.empty() || dwords.size() != size.count) return std::nullopt;

  Root root = Root::of(Root::Kind::Ring, SharedDwords::from(std::move(dwords)));
  root.va = queue.ring;
  root.ring_start = start;
  root.ring_size = queue.size;
  root.label = "user-mode queue";
  // The firmware keeps the registers of a graphics queue, so a submission need not set them.
  return Submit{.submission = {.engine = queue.engine,
                               .is_whole = queue.engine != Engine::Gfx,
                               .context = id,
                               .sequence = end,
                               .waits = queue.waits},
                .roots = {std::move(root)}};
}

}  // namespace

int manage_user_queue(const Call& call) {
  // The answer overwrites the request.
  const auto request = call.read<userq::Queue>();
  if (const int result = call.pass_on()) return result;
  call.on_card(true, [&](const std::shared_ptr<Card>& card) {
    const auto lock = hold(Lock::Cards);
    if (request.op == userq::Queue::kFree) card->user_queues.erase(request.queue_id);
    if (request.op != userq::Queue::kCreate) return;
    const Dwords size = to_dwords(Bytes{request.queue_size});
    if (size.count == 0 || size > kMaxRingSize) {
      call.session.control.lost_user_queue = true;
      return;
    }
    card->user_queues[call.read<std::uint32_t>()] = {engine_of_ip(request.ip_type), Address{request.queue_va},
                                                     size, Address{request.wptr_va}};
  });
  return 0;
}

int wait_on_user_queue(const Call& call) {
  call.on_card(false, [&](const std::shared_ptr<Card>& card) {
    const auto request = call.read<userq::Wait>();
    std::vector<SyncPoint> waits = sync_objects_at(request.syncobj_handles, request.num_syncobj_handles);
    const std::uint16_t timelines = request.num_syncobj_timeline_handles;
    const auto handles = array_at<std::uint32_t>(request.syncobj_timeline_handles, timelines);
    const auto points = array_at<std::uint64_t>(request.syncobj_timeline_points, timelines);
    for (std::size_t i = 0; i < std::min(handles.size(), points.size()); ++i)
      waits.push_back({handles[i], points[i] != 0 ? std::optional{points[i]} : std::nullopt});
    const auto lock = hold(Lock::Cards);
    // Mesa 25.0 asks twice, first for the number of fences.
    if (const auto queue = card->user_queues.find(request.waitq_id); queue != card->user_queues.end())
      queue->second.waits = std::move(waits);
  });
  return call.pass_on();
}

int signal_user_queue(const Call& call) {
  call.on_card(true, [&](const std::shared_ptr<Card>& card) {
    const auto request = call.read<userq::Signal>();
    std::optional<Submit> submit = take_submission(card, request.queue_id, call.session);
    if (!submit) return;
    submit->submission.signals = sync_objects_at(request.syncobj_handles, request.num_syncobj_handles);
    record_submitted(call, card, std::move(*submit));
  });
  return call.pass_on();
}

}  // namespace pm4::tap
