#pragma once

// The packets of a job at which it can have stopped.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/hang/inquiry.hpp"
#include "analysis/hang/trace_points.hpp"

namespace pm4::hang {

/// A packet, without what it takes to decode it.
struct Spot {
  std::uint64_t index = 0;
  std::string_view name;
  Dwords offset;
  std::optional<Address> ib;
  bool is_in_ring = false;

  static Spot of(const Step& step);
};

/// "DRAW_INDEX_AUTO at dword 12 of IB 0x1000".
std::string describe(const Spot& spot);

/// The packets of one sort within a range.
struct Tally {
  std::uint64_t count = 0;
  Spot first;
  Spot last;

  void add(const Step& step);
};

struct Suspects {
  Tally work;      ///< Draws and dispatches.
  Tally waits;     ///< Polls that no earlier packet of the job satisfies.
  Tally failing;   ///< Those of them that memory, as it was saved after the hang, does not satisfy either.
  Tally copies;    ///< CP DMAs.
  Tally invalid;   ///< Damage, and packets that the queue does not have.
  Tally faulting;  ///< Packets that themselves access the page of the fault.
  bool is_complete = true;  ///< The input has every dword of the range.
};

Suspects find_suspects(const Inquiry& inquiry, PacketRange range);

/// If the packet is a poll, says what it awaits and what would write that.
void explain_wait(Inquiry& inquiry, const Spot& spot, Evidence evidence);

/// Names the API call that wrote the packet, where an input knows it.
void name_call(Inquiry& inquiry, const Spot& spot, Evidence evidence);

/// Lists the packets around the suspect and the fetch position or, without a suspect, the ends of the range.
void make_excerpt(Inquiry& inquiry, PacketRange range, std::optional<Spot> suspect,
                  std::optional<Spot> fetching);

/// Whether the input has dwords of the IB, and all of them are zero.
bool is_all_zero(const Ib& ib);
/// Whether the input lacks some of what the IB held.
bool is_lacking(const Ib& ib);

}  // namespace pm4::hang
