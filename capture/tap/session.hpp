#pragma once

#include <sys/types.h>

#include <atomic>
#include <map>
#include <memory>

#include "capture/control.hpp"
#include "capture/tap/capture_file.hpp"
#include "capture/tap/card.hpp"
#include "capture/tap/flight_recorder.hpp"
#include "capture/tap/locks.hpp"
#include "capture/tap/tap.hpp"

namespace pm4::tap {

/// The tap's state in one process. It is never destroyed, as ioctls still come while the program exits.
class Session {
 public:
  explicit Session(CaptureControl& shared) : control(shared), file_(shared), flight_recorder_(shared) {}

  /// Null unless is_active().
  static Session* active();

  /// Null if the descriptor is not amdgpu's. Without `verify`, a descriptor that was amdgpu's is trusted to
  /// be so still, which saves a system call. Takes Lock::Cards.
  std::shared_ptr<Card> find_card(int descriptor, bool verify);

  bool wants_frame(std::optional<std::uint64_t> frame) const;
  /// Calls add(writer), under the writer's lock, and appends the result to the file. Throws Error.
  void write(Batch batch, const std::function<void(pm4cap::Writer&)>& add);
  /// As the kernel's log gives it, even in a sandbox. It is known within write().
  pid_t process_id() const { return process_id_; }
  bool has_written() const { return has_written_; }
  /// The program has presented. Throws Error.
  void end_frame();
  /// Ends the capture in every process, with one warning.
  void fail(std::string_view why);

  CaptureControl& control;
  std::atomic<Listener*> listener = nullptr;  ///< Null unless the layer is in use.
  std::atomic<std::uint64_t> buffers_made = 0;
  std::atomic<std::uint64_t> frame = 0;
  std::atomic<bool> has_recorded_latest = false;

 private:
  struct KnownDescriptor {
    dev_t device = 0;
    std::shared_ptr<Card> card;  ///< Null for another driver's.
  };

  static Session* start();
  std::shared_ptr<Card> meet(int descriptor, dev_t device);

  std::map<int, KnownDescriptor> descriptors_;
  std::uint64_t cards_made_ = 0;

  std::optional<pm4cap::Writer> writer_;
  pid_t process_id_ = 0;
  std::atomic<bool> has_written_ = false;
  CaptureFile file_;
  FlightRecorder flight_recorder_;
};

/// Runs work of the tap's own so that the program sees nothing of it: no exception, no change of errno, no
/// cancellation point. Ioctls that it makes are passed straight on.
class Guard {
 public:
  static bool is_inside();

  template <class Work>
  static void run(Session& session, Work&& work) {
    const Guard guard;
    try {
      if (!session.control.has_failed) work();
    } catch (const std::exception& error) {
      session.fail(error.what());
    }
  }

 private:
  Guard();
  ~Guard();

  int errno_;
  int cancel_state_ = 0;
  bool was_inside_;
};

}  // namespace pm4::tap
