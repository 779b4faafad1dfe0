#pragma once

// What the ioctl tap offers to the Vulkan and OpenCL layers.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "capture/tap/buffer.hpp"
#include "formats/pm4cap/writer.hpp"
#include "trace/calls/host_call.hpp"
#include "trace/trace.hpp"

struct drm_amdgpu_gem_create_in;

namespace pm4::tap {

/// One CS ioctl, or what was added to the ring of a user-mode queue.
struct Submit {
  Submission submission;
  std::vector<Root> roots;
  std::vector<pm4cap::Part> parts;
};

/// Each call comes on the thread that made the ioctl, and before the driver sees its result. No lock of the
/// tap is held, except in on_record(). An exception ends the capture, but not the program.
class Listener {
 public:
  virtual ~Listener() = default;

  /// Whether a buffer that is about to be created is to lie in cached system memory, wherever the driver
  /// wants it.
  virtual bool reads_often(const drm_amdgpu_gem_create_in& request) const = 0;
  /// The buffer got GPU addresses. RADV does this right after creating it.
  virtual void on_map(const std::shared_ptr<Buffer>& buffer, const Mapping& mapping) = 0;
  /// Comes before the kernel frees it.
  virtual void on_free(const std::shared_ptr<Buffer>& buffer) = 0;

  /// Comes for every submission, recorded or not. It may correct submission.frame, which decides that.
  virtual void on_submit(Submit& submit) = 0;
  /// The place to write records and blobs, and to add to submit.parts. They reach the file ahead of the
  /// submission. The writer's lock is held, so do not call write() from here.
  virtual void on_record(Submit& submit, pm4cap::Writer& writer) = 0;
  /// Follows each on_submit(). If outcome.is_retried(), the driver is about to submit the same again.
  virtual void on_outcome(const pm4cap::Outcome& outcome) = 0;
};

/// From now on the listener is called, and submissions carry a frame number, which starts at 0. It must never
/// be destroyed, as ioctls still come while the program exits.
void set_listener(Listener& listener);

/// Null unless the program uses OpenCL. It is called ahead of each submission that is recorded, under the
/// writer's lock.
inline constinit std::atomic<void (*)(pm4cap::Writer&)> host_call_writer = nullptr;
inline bool has_host_calls() { return host_call_writer.load(std::memory_order_relaxed) != nullptr; }
/// This thread, now.
api::Stamp stamp();

/// While one exists, its thread uses the driver for ends of our own. The buffers that it frees are left out
/// of the capture, or a wild address of the program's could be taken for a use of them.
class OwnWork {
 public:
  OwnWork() noexcept;
  ~OwnWork();
  OwnWork(const OwnWork&) = delete;
  OwnWork& operator=(const OwnWork&) = delete;

  static bool is_running();
};

/// Whether this process runs under `pm4 capture`, and the capture has not failed.
bool is_active();
/// Whether a submission of the current frame would be recorded now.
bool is_recording();
/// Whether the latest submission of this process was recorded.
bool has_recorded_latest();

void end_frame();
std::optional<std::uint64_t> current_frame();

/// Calls add(writer) under the writer's lock, and hands the records to the operating system. It never throws.
/// It may do nothing, as before the first submission that this process records.
void write(const std::function<void(pm4cap::Writer&)>& add);

/// Prints "pm4: `message`" on standard error. It never raises a signal.
void warn(std::string_view message);

}  // namespace pm4::tap
