#pragma once

// The ways to move the selection that the Go menu offers. Where one leads nowhere, the session complains.

#include "inspector-gui/frame/session.hpp"

namespace pm4::gui {

/// From a packet to the IB that it names, else to the barrier that it serves, else to its call. From a call
/// to its packet, and from an IB to the packet that names it.
void follow(Session& session);
/// To the packet that called or chained to the selection's IB.
void leave_ib(Session& session);
void go_to_work(Session& session, Direction direction);
void go_to_sync_packet(Session& session, Direction direction);
/// To a Vulkan barrier or, without Vulkan data, to a sync packet.
void go_to_barrier(Session& session, Direction direction);

}  // namespace pm4::gui
