#include "inspector-gui/window/travel.hpp"

#include "analysis/index/search.hpp"
#include "analysis/sync/sync.hpp"

namespace pm4::gui {
namespace {

using Kind = Selection::Kind;

void complain_of_end(Session& session, const QString& what, Direction direction) {
  Q_EMIT session.complained(
      (direction == Direction::Forward ? "There is no later " : "There is no earlier ") + what + '.');
}

void go_to_category(Session& session, CategorySet categories, const QString& what, Direction direction) {
  const std::optional<std::uint64_t> from = session.selected_row();
  if (!from) return;
  const TraceIndex& index = session.document()->index;
  // A call that wrote nothing stands before its row.
  const bool is_before = session.selection().kind == Kind::Call && session.selection().packet && [&] {
    const auto sync = session.analysis(*session.selection().submission);
    const MappedCall* writer = sync ? sync->mapping.writer_of(session.selection().packet->index) : nullptr;
    return writer == nullptr || writer->id != session.selection().call;
  }();
  const auto row =
      index.find_next(*from - (is_before && direction == Direction::Forward ? 1 : 0), categories, direction);
  if (row) {
    session.select_row(*row);
  } else {
    complain_of_end(session, what, direction);
  }
}

}  // namespace

void follow(Session& session) {
  const Selection from = session.selection();
  if (from.kind == Kind::Ib) return leave_ib(session);
  if (!from.packet) return;
  if (from.kind != Kind::Packet) return session.select(link_to(*from.packet));
  if (const auto ib = session.document()->index.ib_entered_by(*from.packet)) {
    return session.select(link_to_ib(*from.submission, *ib));
  }
  const auto sync = session.analysis(*from.submission);
  if (sync && !sync->served_by(from.packet->index).empty()) {
    return session.select(link_to_call(sync->served_by(from.packet->index).back()));
  }
  if (from.call) return session.select(link_to_call(*from.call));
  Q_EMIT session.complained("This packet leads to no IB and belongs to no call.");
}

void leave_ib(Session& session) {
  const Selection from = session.selection();
  if (!from.ib) return;
  if (const auto packet = session.document()->index.submission(*from.submission).ibs[*from.ib].entered_by) {
    return session.select(link_to({*from.submission, *packet}));
  }
  Q_EMIT session.complained("No packet leads here: the submission starts with it.");
}

void go_to_work(Session& session, Direction direction) {
  go_to_category(session, kWorkCategories, "draw or dispatch", direction);
}

void go_to_sync_packet(Session& session, Direction direction) {
  go_to_category(session, bit_of(Category::Sync), "sync packet", direction);
}

void go_to_barrier(Session& session, Direction direction) {
  const Selection from = session.selection();
  if (!from.submission) return;
  if (!session.document()->trace().vulkan) return go_to_sync_packet(session, direction);
  session.worker().run(
      &session.selection(), "Looking for a barrier",
      [document = session.document(), from, direction] {
        return find_barrier_call(document->index, from.packet.value_or(PacketId{*from.submission, 0}),
                                 from.kind == Kind::Call ? from.call : std::nullopt, direction);
      },
      [&session, direction](std::optional<std::uint64_t> call) {
        call ? session.select(link_to_call(*call)) : complain_of_end(session, "barrier", direction);
      },
      [&session](const QString& why) { Q_EMIT session.complained(why); });
}

}  // namespace pm4::gui
