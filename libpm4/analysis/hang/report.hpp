#pragma once

// Joins what several inputs say about one hang. docs/hangs.md gives the reasoning behind each claim.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/hang/fact.hpp"
#include "support/range.hpp"
#include "trace/session.hpp"

namespace pm4 {

struct HangInput {
  std::string name;  ///< How the report refers to it.
  const Session* session = nullptr;
  Range submissions;  ///< Of a capture: those in which to look for the hung job.
};

struct HangReport {
  /// Each member is empty when it is not known.
  struct Verdict {
    std::optional<std::string> ring;
    std::optional<std::uint64_t> seq;
    std::optional<Address> ib;
    std::optional<std::string_view> packet;
    std::optional<Address> fault;
    /// The weakest grade among the others.
    std::optional<Evidence> evidence;
  };

  /// A packet near the place where the command processor stopped.
  struct Neighbour {
    enum class Role : std::uint8_t { Context, TracePoint, InRange, Fetching, Suspect };

    hang::Link link;
    Role role = Role::Context;
    std::uint64_t skipped = 0;  ///< Packets left out since the one before, not counting padding.
  };

  /// Whether anything says that there was a hang or a fault. A ring or a capture alone does not.
  bool shows_hang = false;
  /// Whether the first claim says what was found in place of that: errors, or a wait that cannot pass.
  bool has_other_finding = false;
  Verdict verdict;
  std::vector<hang::Fact> claims;
  std::vector<Neighbour> excerpt;   ///< Of one submission, in order.
  std::vector<hang::Fact> caveats;  ///< What in the inputs invites a wrong conclusion.
  std::vector<hang::Fact> next_steps;
};

/// The result does not depend on the order of the inputs. Throws Error if a capture is damaged.
HangReport analyse_hang(std::span<const HangInput> inputs);

}  // namespace pm4
