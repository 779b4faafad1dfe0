#include "capture/tap/session.hpp"
#include "capture/virtual/protocol.hpp"

void pm4_device_lost(const pm4::DeviceLoss& loss) noexcept {
  using namespace pm4;
  tap::Session* const session = tap::Session::active();
  if (session == nullptr) return;
  tap::Guard::run(*session, [&] {
    const DeviceLoss::Stop& stop = loss.stops.front();
    tap::warn("a " + std::string{name_of(stop.engine)} + " job of the virtual device " +
              (stop.is_fault() ? "faulted" : "hung") + " at " +
              (stop.packet.empty() ? "its IB" : stop.packet) + ", and its context is lost; see 'pm4 hang'");
    if (session->has_written())
      session->write(Batch::Outcome, [&](pm4cap::Writer& writer) { writer.add_loss(loss); });
  });
}
