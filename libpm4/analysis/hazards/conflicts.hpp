#pragma once

// Pairs of accesses to the same bytes, one of them a write, and whether the packets between order them.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/hazards/access_list.hpp"
#include "api/vulkan/submission_order.hpp"
#include "support/range.hpp"
#include "trace/resources.hpp"

namespace pm4 {

enum class ConflictType : std::uint8_t { ReadAfterWrite, WriteAfterRead, WriteAfterWrite };
/// "read-after-write" and so on.
std::string_view name_of(ConflictType type);

struct Conflict {
  struct Side {
    PacketLink packet;
    MemoryPath path;
    std::uint32_t queue = 0;  ///< As the Processor numbers them.
  };
  /// Why it may be no conflict after all.
  enum class Doubt : std::uint8_t { None, DisjointWrites, DisjointParts, Conditions, HostPolls };

  ConflictType type = ConflictType::ReadAfterWrite;
  Side earlier;
  Side later;
  ByteRegion shared;
  Located resource;
  Ordering ordering;  ///< Between two queues it says nothing, since only a semaphore would do.
  Doubt doubt = Doubt::None;

  bool spans_queues() const { return earlier.queue != later.queue; }
  bool is_hazard() const { return spans_queues() || !ordering.missing.empty(); }
};

/// Rides on a walk, with a Processor that follows all registers and the waits. Pairs that semaphores or the
/// host order are left out, as are those within one call.
class ConflictFinder {
 public:
  enum class Wanted : std::uint8_t { Hazards, All };
  using Take = std::function<void(const Conflict&, const Step& later)>;

  /// The session outlives the finder.
  ConflictFinder(const Session& session, Wanted wanted, Take take)
      : session_(session), wanted_(wanted), take_(std::move(take)), list_(session) {}

  void begin_submission(std::size_t submission, std::shared_ptr<const Contents> contents);
  /// Takes every step, once `cp` has.
  void visit(const Step& step, const Effects& effects, const Processor& cp) {
    const bool is_packet = step.kind == Step::Kind::Packet;
    if (is_packet && step.packet.category() == Category::Register && !effects.is_opaque &&
        effects.accesses.empty())
      return;
    visit_any(step, effects, cp);
  }

  /// Of the current submission.
  const CallMapping& mapping() { return list_.mapping(); }
  /// How many draws and dispatches had accesses that could not be bounded.
  std::uint64_t unjudged() const { return unjudged_; }

 private:
  struct Record : ListedAccess {
    PacketLink packet;
    std::uint32_t queue = 0;
    Vmid vmid = 0;
    CacheSet held;  ///< For a write, as QueueOrder::judge() takes it.
    std::uint64_t inputs = 0;
    /// For a read, `writes_` when it last met no hazard. For a write, zero once another access has met it.
    std::uint64_t clean_at = 0;
    bool is_conditional = false;
    bool is_update = false;  ///< Its shaders read the bytes, and its packet writes them.
  };
  struct Tables {
    AccessTable<Record> reads;
    AccessTable<Record> writes;
  };

  void visit_any(const Step& step, const Effects& effects, const Processor& cp);
  void visit_accesses(const Step& step, const Effects& effects, const Processor& cp);
  void visit_read(const ListedAccess& access);
  void visit_write(const ListedAccess& access);
  Record record_of(const ListedAccess& access) const;
  std::uint64_t tag_of(const ListedAccess& access) const;
  bool also(const ListedAccess& access, bool OrderedAccess::* does) const;
  bool meet(const Record& earlier, const Record& later);
  bool is_concurrent(const Record& earlier);
  bool is_false_match(const Record& earlier, const Record& later, const Located& resource);
  Conflict::Doubt doubt_of(const Record& earlier, const Record& later, const Located& resource);
  const vulkan::SubmissionOrder& order(vulkan::SubmissionOrder::Belief belief);
  void forget(const std::function<bool(const Record&)>& is_over);

  const Session& session_;
  Wanted wanted_;
  Take take_;
  AccessList list_;
  std::map<vulkan::SubmissionOrder::Belief, vulkan::SubmissionOrder> orders_;
  std::map<std::size_t, Tables> devices_;
  std::vector<QueueOrder> queues_;
  std::size_t submission_ = 0;
  Tables* tables_ = nullptr;
  std::uint64_t writes_ = 1;  ///< Counts the changes to the tables of writes.
  std::uint64_t unjudged_ = 0;
  std::size_t most_kept_ = 0;
  /// The last packet with accesses was a clean draw that wrote only targets, and no sync has followed it.
  bool may_repeat_ = false;

  // Of the current packet.
  Moment now_ = 0;
  const Step* step_ = nullptr;
  const RegisterState* state_ = nullptr;
  std::uint32_t queue_ = 0;
  std::span<const ListedAccess> accesses_;
  std::vector<Record> new_writes_;
  std::vector<std::pair<Moment, std::uint64_t>> taken_;
};

/// Calls take() for every conflict whose later access is in a range of submissions. Throws Error as a walk
/// does.
void find_conflicts(const Session& session, Range submissions,
                    const std::function<void(const Conflict&, const CallMapping&)>& take);

}  // namespace pm4
