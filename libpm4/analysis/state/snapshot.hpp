#pragma once

// The registers at any point of a trace, and what changed on the way there.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <pm4/register_spec.hpp>

#include "analysis/state/point.hpp"
#include "cp/processor.hpp"
#include "support/range.hpp"
#include "trace/resources.hpp"

namespace pm4 {

struct RegisterRow {
  RegisterOffset offset;
  const spec::Register* spec = nullptr;  ///< Null if the tables lack it.
  TrackedValue value;
  /// Set if it has changed since Snapshot::previous: what it held there.
  std::optional<TrackedValue> before;
  Located place;  ///< Where it points, if it holds the low bits of an address.
};

/// The registers of a queue just after one of its packets. For a draw, that is what the draw runs with.
struct Snapshot {
  PacketLink place;
  RegisterTable register_table = Generation::Gfx6;
  Engine engine = Engine::Gfx;
  bool is_conditional = false;  ///< The packet may not run. The values are those that it sees if it does.
  std::optional<WorkId> work;   ///< If the packet is a draw or a dispatch.
  /// The last draw or dispatch before it on its queue; of the same kind, if the packet is one.
  std::optional<WorkId> previous;
  std::vector<RegisterRow> rows;  ///< By offset.
};

/// Which registers a snapshot has.
enum class Rows : std::uint8_t {
  Relevant,  ///< Those that some packet has written; at a draw or dispatch, only if they bear on it.
  All,       ///< Each one of the tables, and each that was written.
};

/// Checkpoints through a trace, so that the state at any packet costs two short walks. Their number and the
/// dwords that they keep alive are bounded. Once made, it may be used on any thread.
class StateIndex {
 public:
  /// Walks the trace, which outlives the index, up to `until` or its end. Throws Error as a walk does.
  explicit StateIndex(const Session& session, std::optional<PacketId> until = std::nullopt);

  /// Throws Error if there is no such packet.
  Snapshot at(PacketId id, Rows rows = Rows::Relevant) const;
  /// The same point, for lookup by offset.
  RegisterState state_at(PacketId id) const;
  /// The last draw or dispatch that the index covers.
  std::optional<WorkId> last_work() const { return last_work_; }

 private:
  /// A walk that has just taken packet `at`.
  struct Cursor {
    Processor cp;
    std::shared_ptr<const Contents> contents;
    std::optional<Walker> walker;
    std::size_t next_submission = 0;
    std::optional<PacketId> at;
    WorkCounter counter;
    std::vector<std::array<std::optional<WorkId>, 2>> last_work;  ///< By queue, and draw or dispatch.
    std::optional<WorkId> work;
    std::optional<WorkId> previous;
  };

  void begin(Cursor& cursor, std::size_t submission, std::shared_ptr<const Contents> contents) const;
  static const Step* advance(Cursor& cursor);
  void add_checkpoint(const Cursor& cursor);
  bool hold(std::size_t submission, const std::shared_ptr<const Contents>& contents);
  const Step& seek(Cursor& cursor, PacketId id) const;
  const Cursor& checkpoint_before(PacketId id) const;

  const Session& session_;
  std::vector<Cursor> checkpoints_;
  Dwords interval_{1 << 18};  ///< Replaying this many takes a few milliseconds.
  /// The submissions that have checkpoints inside them. The other checkpoints lie between two.
  std::map<std::size_t, std::shared_ptr<const Contents>> held_;
  Dwords held_size_;
  std::optional<WorkId> last_work_;
};

/// Calls `visit` for each draw and dispatch of some submissions, in one walk. The rows are only those that
/// have changed since the previous one of its kind on its queue or, at the first, those that have a value.
void for_each_change(const Session& session, Range submissions, const std::function<void(Snapshot&)>& visit);

}  // namespace pm4
