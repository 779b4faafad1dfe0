#pragma once

// What the ioctl tap offers to the other parts of the capture library.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "capture/tap/buffer.hpp"
#include "trace/capture_file/writer.hpp"
#include "trace/trace.hpp"

namespace pm4::tap {

class LiveMemory;

/// One CS ioctl.
struct Submit {
  Gpu gpu = Generation::Gfx10_3;
  Submission submission;
  /// The roots are there from the start, and the memory from on_copied(). Each read of that memory copies
  /// from the live buffers, once, and whatever is read before on_record() is saved with the submission.
  Contents contents;
  LiveMemory* live_memory = nullptr;  ///< That same memory.
  std::vector<pm4cap::Part> parts;
};

/// Each call comes on the thread that made the ioctl, and before the driver sees its result. No lock of the
/// tap is held, except in on_record(). An exception ends the capture, but not the program.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_create(const std::shared_ptr<Buffer>& /*buffer*/) {}
  /// The buffer got GPU addresses. RADV does this right after creating it.
  virtual void on_map(const std::shared_ptr<Buffer>& /*buffer*/, const Mapping& /*mapping*/) {}
  /// The driver is about to map the buffer for the CPU, so it has not yet written through that mapping.
  virtual void on_cpu_map(const std::shared_ptr<Buffer>& /*buffer*/) {}
  /// Comes before the kernel frees it.
  virtual void on_free(const std::shared_ptr<Buffer>& /*buffer*/) {}

  /// Comes for every submission, recorded or not. It may correct submission.frame, which decides that.
  virtual void on_submit(Submit& /*submit*/) {}
  /// The submission is being recorded, and its IBs have been copied.
  virtual void on_copied(Submit& /*submit*/) {}
  /// The place to write records and blobs, and to add to submit.parts. They reach the file ahead of the
  /// submission. The writer's lock is held, so do not call write() from here.
  virtual void on_record(Submit& /*submit*/, pm4cap::Writer& /*writer*/) {}
  /// Follows each on_submit(). If outcome.is_retried(), the driver is about to submit the same again.
  virtual void on_outcome(const Submit& /*submit*/, const pm4cap::Outcome& /*outcome*/) {}
};

/// The listener must never be destroyed, as ioctls still come while the program exits. Adding it again does
/// nothing.
void add_listener(Listener& listener);

/// Whether this process runs under `pm4 capture`, and the capture has not failed.
bool is_active();
/// Whether a submission of the current frame would be recorded now.
bool is_recording();
/// Whether anything may still be recorded: false once the chosen range has passed.
bool may_record_later();

/// From now on, submissions carry a frame number, which starts at 0.
void start_counting_frames();
void end_frame();
std::optional<std::uint64_t> current_frame();

/// Calls add(writer) under the writer's lock, and hands the records to the operating system. It does nothing
/// unless this process has recorded a submission, and never throws.
void write(const std::function<void(pm4cap::Writer&)>& add);

/// Prints "pm4: `message`" on standard error. It never raises a signal.
void warn(std::string_view message);

}  // namespace pm4::tap
