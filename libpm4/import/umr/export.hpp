#pragma once

// A ring or an IB in the forms that `umr --dump-ib-file` reads.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/range.hpp"
#include "trace/trace.hpp"

namespace pm4 {

struct Export {
  std::vector<std::uint32_t> dwords;
  std::vector<std::string> notes;
};

/// The IB at `ib` or, without one, what the submissions start from: their stretches of a ring, or their IBs,
/// joined in order. Throws Error if any of those dwords is not known, since umr's forms cannot say so.
Export select_for_export(const Trace& trace, Range submissions, std::optional<Address> ib);

/// The bytes of a file for umr, which tells the form by the path: a ring file if that has ".ring", raw
/// dwords if it has ".bin", and else text.
std::string umr_ib_file(std::span<const std::uint32_t> dwords, std::string_view path);

}  // namespace pm4
