#include "capture/tap/tap.hpp"

#include "capture/tap/session.hpp"

namespace pm4::tap {

void add_listener(Listener& listener) {
  if (Session* const session = Session::active()) session->add_listener(listener);
}

bool is_active() { return Session::active() != nullptr; }

bool is_recording() {
  const Session* const session = Session::active();
  return session != nullptr && !session->control.is_paused && session->wants_frame(current_frame()) &&
         session->control.submissions.contains(session->control.submitted);
}

bool may_record_later() {
  const Session* const session = Session::active();
  if (session == nullptr) return false;
  const CaptureControl& control = session->control;
  return control.submitted <= control.submissions.last && session->frame <= control.frames.last;
}

void start_counting_frames() {
  if (Session* const session = Session::active()) session->control.saw_frames = session->counts_frames = true;
}

void end_frame() {
  if (Session* const session = Session::active()) ++session->frame;
}

std::optional<std::uint64_t> current_frame() {
  const Session* const session = Session::active();
  return session != nullptr && session->counts_frames ? std::optional{session->frame.load()} : std::nullopt;
}

void write(const std::function<void(pm4cap::Writer&)>& add) {
  Session* const session = Session::active();
  if (session != nullptr && session->has_written()) Guard::run(*session, [&] { session->write(add); });
}

}  // namespace pm4::tap
