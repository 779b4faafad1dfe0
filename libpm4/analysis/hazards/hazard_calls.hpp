#pragma once

// A hazard in the terms of the Vulkan calls around it.

#include <optional>
#include <string_view>

#include "analysis/hazards/conflicts.hpp"

namespace pm4 {

struct NamedCall {
  api::CallId id = 0;
  std::string_view name;
};

struct HazardCalls {
  std::optional<NamedCall> earlier;
  /// The masks of a barrier that would order the two. One is empty if that access is the driver's own.
  SyncScope source;
  SyncScope destination;
  std::optional<NamedCall> transition;  ///< The barrier that one of the accesses is work for.
  std::optional<NamedCall> asked;       ///< A barrier between them that Vulkan says orders them.
  std::optional<NamedCall> too_narrow;  ///< The last between them, if there is none such.
};

/// `mapping` is that of the later submission. Throws Error as a walk does.
HazardCalls calls_around(const Session& session, const Conflict& hazard, const CallMapping& mapping);

}  // namespace pm4
