#pragma once

#include <cstddef>
#include <optional>

#include "cp/machine/outcome.hpp"
#include "trace/packet_link.hpp"

namespace pm4::machine {

/// The packet of a submission's walk that is at a site. Empty if the input lacks it, as it does one that
/// other packets wrote. Throws Error as a walk does.
std::optional<PacketLink> find_in_walk(const Session& session, std::size_t submission, const Site& site);

}  // namespace pm4::machine
