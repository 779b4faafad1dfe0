#include "capture/tap/tap.hpp"

#include <unistd.h>

#include <chrono>

#include "capture/tap/session.hpp"

namespace pm4::tap {
namespace {

thread_local bool is_in_own_work = false;

}  // namespace

OwnWork::OwnWork() noexcept { is_in_own_work = true; }

OwnWork::~OwnWork() { is_in_own_work = false; }

bool OwnWork::is_running() { return is_in_own_work; }

void set_listener(Listener& listener) {
  Session* const session = Session::active();
  if (session == nullptr) return;
  session->listener = &listener;
  session->control.saw_frames = true;
}

api::Stamp stamp() {
  thread_local const auto thread = static_cast<std::uint32_t>(gettid());
  const std::chrono::nanoseconds time = std::chrono::steady_clock::now().time_since_epoch();
  return {thread, static_cast<std::uint64_t>(time.count())};
}

bool has_recorded_latest() {
  const Session* const session = Session::active();
  return session != nullptr && session->has_recorded_latest;
}

bool is_active() { return Session::active() != nullptr; }

bool is_recording() {
  const Session* const session = Session::active();
  return session != nullptr && !session->control.is_paused && session->wants_frame(current_frame()) &&
         session->control.submissions.contains(session->control.submitted);
}

void end_frame() {
  Session* const session = Session::active();
  if (session == nullptr) return;
  // The flight recorder may cut here, and the new frame's first submission must come after that.
  Guard::run(*session, [&] { session->end_frame(); });
  ++session->frame;
}

std::optional<std::uint64_t> current_frame() {
  const Session* const session = Session::active();
  return session != nullptr && session->listener != nullptr ? std::optional{session->frame.load()}
                                                            : std::nullopt;
}

void write(const std::function<void(pm4cap::Writer&)>& add) {
  Session* const session = Session::active();
  if (session != nullptr && session->has_written())
    Guard::run(*session, [&] { session->write(Batch::Calls, add); });
}

}  // namespace pm4::tap
