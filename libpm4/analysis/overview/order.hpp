#pragma once

// The draws, dispatches and synchronisation of a whole trace on one axis, with a lane for each queue. The
// axis is the order of submission and then of the stream. It says nothing of time.

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace pm4 {

/// A place on the axis: an index into StreamOrder::marks.
using Slot = std::uint32_t;

struct OrderMark {
  enum class Kind : std::uint8_t {
    Draw,
    Dispatch,
    DriverSync,  ///< Sync packets that serve no barrier, in a trace with Vulkan calls.
    Barrier,
    Drain,  ///< Sync packets that drain the pipeline, whoever asked for them.
    Host,   ///< A call outside command buffers that waits or signals, and became no submission.
    Start,  ///< Of a submission.
  };
  static constexpr std::size_t kKinds = 7;

  std::uint64_t packet = 0;      ///< A PacketId::index.
  std::uint32_t submission = 0;  ///< For a call of the host, the one that comes next.
  std::uint32_t number = 0;      ///< Of a draw or dispatch, or into vulkan::Recording::queue_calls().
  std::uint32_t lane = 0;
  std::uint16_t name = 0;  ///< Into StreamOrder::names: that of its call or, without one, its packet.
  Kind kind = Kind::Start;
  bool is_internal = false;  ///< A draw or dispatch that the program did not ask for.

  PacketId id() const { return {submission, packet}; }
};

struct StreamOrder {
  struct Lane {
    std::string name;
    std::array<std::vector<Slot>, OrderMark::kKinds> slots;  ///< By kind, rising.
  };
  /// The slots of one submission. The first is its Start.
  struct Band {
    Slot first = 0;
    Slot end = 0;
    std::string text;
  };
  struct Arrow {
    Slot signal = 0;
    Slot wait = 0;
    std::uint32_t text = 0;  ///< Into `arrow_texts`.
    Evidence evidence = Evidence::Exact;
    bool starts_after = false;  ///< The signal is not the mark itself, but comes between it and the next.
  };

  std::deque<OrderMark> marks;  ///< There may be millions, so growing must not copy them.
  std::vector<Lane> lanes;
  std::vector<Band> bands;  ///< By submission.
  std::vector<Arrow> arrows;
  std::vector<std::string> names;
  std::vector<std::string> arrow_texts;

  /// The last mark at or before a packet.
  Slot find(PacketId packet) const;
  /// "draw 5, vkCmdDraw, in submission 2".
  std::string describe(Slot slot) const;
};

/// "draw", "barrier" and so on.
std::string_view name_of(OrderMark::Kind kind);

/// Of the first `submissions`, at least one. One that cannot be read has a band that says so.
StreamOrder order_of(const Trace& trace, std::size_t submissions);

}  // namespace pm4
