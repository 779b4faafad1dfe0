#pragma once

// What each barrier of a queue is needed for, by Vulkan's rules.
//
// Each pair of conflicting accesses is given to one barrier that orders it. So all that were given nothing
// can go, and all others can shrink to what they were given, both at once.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "analysis/hazards/conflicts.hpp"
#include "api/vulkan/usage.hpp"

namespace pm4 {

/// Two accesses that a barrier orders.
struct OrderedPair {
  ConflictType type = ConflictType::ReadAfterWrite;
  api::CallId earlier = 0;
  api::CallId later = 0;
  const Resource* resource = nullptr;
  Address va;
  bool is_aliased = false;  ///< It may be another resource in the same bytes.
};

/// What one barrier must keep, over all the times that it runs.
struct BarrierNeeds {
  static constexpr std::size_t kMostPairs = 4;

  /// Why it must stay, although no pair may show it. The last that applies is given.
  enum class Doubt : std::uint8_t { None, Edge, Unbounded, Unordered, Chain, NotModelled };
  struct Side {
    vulkan::StageMask stages = 0;
    vulkan::Usages accessed = 0;
  };
  struct Dependency {
    Side source;
    Side destination;
    bool keeps_masks = false;
  };

  std::vector<Dependency> dependencies;
  std::vector<OrderedPair> pairs;  ///< The first few.
  bool has_more_pairs = false;
  bool is_for_host = false;
  Doubt doubt = Doubt::None;

  void add_doubt(Doubt more) { doubt = std::max(doubt, more); }
};

struct QueueAccess {
  vulkan::Usages usages = 0;  ///< It is one of these.
  bool writes = false;
  api::CallId call = 0;
  const Resource* resource = nullptr;
  ByteRegion where;
  /// For a write: it stands for the earlier accesses that it follows, since it surely happens.
  bool replaces = false;
  bool is_by_shader = false;
  bool is_aliased = false;  ///< Others fit as well as `resource`.
};

/// One dependency of a barrier, as it runs.
struct QueueDependency {
  enum class Covers : std::uint8_t { Nothing, All, Range, SomeOfRange, Unknown };

  vulkan::Scope source;
  vulkan::Scope destination;
  Covers covers = Covers::All;  ///< Which memory it makes available and visible.
  ByteRegion where;
  bool is_transition = false;
  /// It is a pipeline barrier's, and can stand in for another.
  bool is_plain = false;
  // An event or a subpass narrows the scopes to the accesses of these calls.
  api::CallId first_source = 0;
  api::CallId last_source = UINT64_MAX;
  api::CallId last_destination = UINT64_MAX;
};

/// Takes the barriers and accesses of one queue in order.
class NeedFinder {
 public:
  /// Earlier work of the queue has ended if `has_ended(its submission)`. `acquired` are the stages that wait
  /// for a swapchain's image.
  void begin_submission(std::size_t submission, const std::function<bool(std::size_t)>& has_ended,
                        vulkan::StageMask acquired);
  /// `needs` outlives this.
  void add_barrier(BarrierNeeds& needs, api::CallId call, std::vector<QueueDependency> dependencies);
  /// The change of layout that a dependency of the last barrier makes. Without one, all of them carry it.
  void add_transition(std::optional<std::size_t> dependency, const Resource* resource,
                      std::optional<ByteRegion> where);
  /// Takes those of one call together, since nothing can come between them.
  void add_accesses(std::span<const QueueAccess> accesses);
  /// Attachments are accessed from the start of a render pass to its end.
  void begin_attachments(std::span<const QueueAccess> accesses);
  void end_attachments(std::span<const QueueAccess> accesses);
  void add_unbounded(vulkan::Usages usages);
  /// Something that is no barrier waits for these stages, and may count on barriers that lead to them.
  void add_consumer(const vulkan::Scope& source, vulkan::Usages concerned = UINT64_MAX);
  /// A later dependency has this first scope, and may be chained to barriers for accesses that are not seen.
  void add_follower(const vulkan::Scope& source);
  /// With `is_cut`, the trace goes on unseen.
  void finish(bool is_cut);

 private:
  struct Seen {
    vulkan::Usages all = 0;
    vulkan::Usages unbounded = 0;
  };
  struct Node {
    BarrierNeeds* needs;
    api::CallId call;
    std::size_t submission;
    std::uint64_t time;
    std::uint64_t gap;  ///< The same for barriers with no access between them.
    std::vector<QueueDependency> dependencies;
    std::vector<bool> is_repeat;  ///< Of one just before it.
    Seen before;                  ///< Since the last barrier that orders everything.
    Seen after;
    bool follows_work = false;
    bool may_lead_on = false;  ///< A later barrier may be chained to it.
  };
  struct Record : QueueAccess {
    std::size_t submission = 0;
    std::uint64_t time = 0;
    std::uint64_t since = 0;  ///< The time of the first write that it may only partly replace.
    /// For a transition, which has no usages: the dependency that carries it, of the barrier at `time`.
    std::optional<std::size_t> carrier;
    vulkan::Usages visible_to = 0;
    std::uint64_t read_at =
        UINT64_MAX;  ///< The first read of all of it, which a later write follows in its place.
  };
  /// A dependency of a barrier in the window.
  struct Link {
    Node* node;
    std::size_t index;

    const QueueDependency* operator->() const { return &node->dependencies[index]; }
    BarrierNeeds::Dependency& need() const { return node->needs->dependencies[index]; }
  };
  class Pair;

  Record record_of(const QueueAccess& access) const;
  void check(Record& record);
  void keep(const Record& record);
  void note(vulkan::Usages usages, bool is_unbounded);
  void serve_host(Node& node);
  void add_chain_from_acquire(vulkan::StageMask stages);
  void close(const Node& node, bool is_cut);

  AccessTable<Record> reads_;
  AccessTable<Record> writes_;
  std::deque<Node> window_;  ///< The barriers that a later access can still bear on.
  std::size_t open_dependencies_ = 0;
  std::vector<Record> batch_;
  std::deque<std::pair<std::size_t, Seen>> submissions_;  ///< Those that may still be running.
  Seen since_full_barrier_;
  Seen running_;
  vulkan::StageMask acquired_ = 0;
  std::size_t submission_ = 0;
  std::size_t most_kept_ = 0;
  std::uint64_t time_ = 1;
  std::uint64_t gap_ = 0;
};

}  // namespace pm4
