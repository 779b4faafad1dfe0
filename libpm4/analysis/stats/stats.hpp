#pragma once

// What a trace is made of. docs/decode.md defines each figure.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/range.hpp"
#include "trace/session.hpp"

namespace pm4 {

struct Counts {
  std::uint64_t packets = 0;
  std::uint64_t dwords = 0;
  std::uint64_t padding_dwords = 0;
  std::uint64_t draws = 0;
  std::uint64_t dispatches = 0;
  std::uint64_t flushes = 0;  ///< Packets that write back or invalidate a cache.
  std::uint64_t waits = 0;    ///< Packets that hold up later work.
  /// Draws before which a context register was written, since the previous draw. This is inferred.
  std::uint64_t context_rolls = 0;
  std::uint64_t needless_rolls = 0;  ///< Those for which every such write was redundant.
  std::uint64_t register_writes = 0;
  std::uint64_t redundant_writes = 0;  ///< Of the value that the register is known to hold.
  std::uint64_t damaged = 0;
  std::uint64_t drains = 0;          ///< Waits for every shader of the queue before another is launched.
  std::uint64_t decompressions = 0;  ///< The driver's passes that undo compression or a fast clear.

  Counts& operator+=(const Counts& other);
};

struct Figure {
  std::string_view key;
  std::uint64_t Counts::* member;
  bool is_costly = false;  ///< It takes a walk of its own, so it is counted only on request.
};

inline constexpr std::array kFigures = std::to_array<Figure>({
    {"packets", &Counts::packets},
    {"dwords", &Counts::dwords},
    {"padding_dwords", &Counts::padding_dwords},
    {"draws", &Counts::draws},
    {"dispatches", &Counts::dispatches},
    {"flushes", &Counts::flushes},
    {"waits", &Counts::waits},
    {"drains", &Counts::drains, true},
    {"decompressions", &Counts::decompressions, true},
    {"context_rolls", &Counts::context_rolls},
    {"needless_rolls", &Counts::needless_rolls},
    {"register_writes", &Counts::register_writes},
    {"redundant_writes", &Counts::redundant_writes},
    {"damaged", &Counts::damaged},
});

struct Stats {
  struct Numbered {
    std::uint64_t number = 0;
    Counts counts;
  };
  struct Named {
    std::string name;
    std::uint64_t calls = 0;  ///< For a Vulkan command: how often it ran, also without writing a packet.
    Counts counts;
    Evidence evidence = Evidence::Exact;  ///< For a command: of the mapping that gave it its packets.
  };
  struct Label {
    std::vector<std::string> path;  ///< Outermost first. Empty for what is in no label.
    Counts counts;                  ///< With the labels within it.
    Evidence evidence = Evidence::Exact;
  };
  struct Register {
    std::string name;
    std::uint64_t writes = 0;
    std::uint64_t redundant_writes = 0;
  };

  Counts total;
  std::uint64_t ibs = 0;
  std::uint64_t missing_ibs = 0;  ///< Wholly or in part. What they hold is in no figure.
  std::uint64_t foreign_ibs = 0;  ///< Of engines whose language is not known.
  std::vector<Numbered> submissions;
  std::vector<Numbered> frames;  ///< Empty if the input has none.
  std::vector<Named> packets;    ///< Most dwords first.
  /// Most dwords first. What no call wrote is under its owner: "(preamble)". Empty without Vulkan data.
  std::vector<Named> calls;
  /// Each before those within it, and else in the order in which they first run. Empty if there is no label.
  std::vector<Label> labels;
  bool has_costly_figures = false;
  std::vector<Register> registers;  ///< Most redundant writes first.
};

/// Throws Error as a walk does.
Stats gather_stats(const Session& session, Range submissions = {}, bool counts_costly_figures = false);

}  // namespace pm4
