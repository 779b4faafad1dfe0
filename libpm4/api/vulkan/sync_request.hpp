#pragma once

// What a Vulkan call asks of the GPU's ordering, in one form for all the calls that can.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "codec/effects/sync_effect.hpp"
#include "trace/calls/mapping.hpp"
#include "trace/calls/value.hpp"

namespace pm4 {

/// One side of a dependency. Flags have the names that all their versions share, such as "COMPUTE_SHADER".
struct SyncScope {
  std::vector<std::string_view> stages;
  std::vector<std::string_view> accesses;
};

/// One memory, buffer or image barrier, one subpass dependency, or one change of an attachment's layout.
struct SyncDependency {
  enum class Kind : std::uint8_t {
    Execution,  ///< Stages only.
    Memory,
    Buffer,
    Image,
    Subpass,
    Implicit,    ///< To or from a render pass that has no such dependency of its own.
    Attachment,  ///< A layout transition that a render pass makes.
  };
  static constexpr std::uint32_t kExternal = 0xffffffff;

  Kind kind = Kind::Execution;
  SyncScope source;
  SyncScope destination;
  api::Value object;   ///< The buffer, image or image view. Null if there is none or it is not known.
  api::Value barrier;  ///< The struct that asks for one of Kind::Buffer or Kind::Image.
  /// Whether the image may be bound for storage. Empty for any other kind, or if it is not known.
  std::optional<bool> has_storage_usage;
  /// Of an image or attachment, such as "GENERAL".
  std::string_view old_layout;
  std::string_view new_layout;
  /// For Subpass, the two subpasses. For Buffer and Image, the queue families, which differ in a transfer.
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::uint32_t attachment = 0;
  /// An Implicit one that Vulkan does not call for, and that only ImplicitDependencies::Always has.
  bool is_extra = false;

  bool changes_layout() const { return old_layout != new_layout; }
  /// Whether a driver may have to rewrite an image for it.
  bool is_transition() const { return changes_layout() || (kind == Kind::Image && from != to); }
};

struct SyncRequest {
  enum class Kind : std::uint8_t { Barrier, SetEvent, ResetEvent, WaitEvents, RenderPass };

  Kind kind = Kind::Barrier;
  std::vector<SyncDependency> dependencies;
  std::vector<api::Value> events;
};

std::string_view name_of(SyncDependency::Kind kind);
std::string_view name_of(SyncRequest::Kind kind);

/// Waits and cache actions.
struct SyncReach {
  WorkSet work;
  CacheSet caches;

  bool overlaps(const SyncReach& other) const {
    return !(work & other.work).empty() || !(caches & other.caches).empty();
  }
  void add(const SyncReach& other) {
    work |= other.work;
    caches |= other.caches;
  }
};

/// How a driver carries out a request.
struct SyncPlan {
  SyncReach reach;       ///< All that it could do on the submission's own engine.
  SyncReach gang_reach;  ///< The same, on the other engine of a gang.
  /// Whether the gang's follower waits for the leader before its next work, and the reverse.
  bool blocks_follower = false;
  bool blocks_leader = false;
  /// It writes the flush ahead of the next work, together with those of other requests.
  bool is_deferred = false;
  /// Its second half is flushed after the work of its own call, as after a layout transition.
  bool outlasts_work = false;
};

namespace vulkan {

/// Which render passes get implicit dependencies.
enum class ImplicitDependencies : std::uint8_t {
  /// As Vulkan says: where an attachment leaves its initial layout or enters its final one, and that subpass
  /// has no external dependency on that side.
  AtTransitions,
  Always,  ///< Mesa before 25.3 adds one to the start and one to the end of every pass.
};

/// Takes api::Submit::driver_version. Empty if that is.
std::optional<ImplicitDependencies> implicit_dependencies_of(std::optional<std::uint32_t> driver_version);

/// The names that all versions of some stage or access flags share.
std::vector<std::string_view> short_names(const api::Value& flags);
/// The image views of a VkRenderPassBeginInfo. Empty if they are not known.
std::vector<api::Value> attachment_views(const api::Value& begin);

/// Empty for a call that asks for no ordering. Throws Error if its arguments are damaged.
std::optional<SyncRequest> request_of(const CallMapping& mapping, const MappedCall& call,
                                      ImplicitDependencies implicit);

/// What RADV does. `runs_work` says that the call wrote draws, dispatches or CP DMA.
SyncPlan plan_of(const SyncRequest& request, api::CallKind call, Engine engine, bool runs_work);

/// What RADV flushes for an extra dependency.
inline constexpr CacheSet kExtraFlush{Cache::Colour, Cache::Depth};

}  // namespace vulkan
}  // namespace pm4
