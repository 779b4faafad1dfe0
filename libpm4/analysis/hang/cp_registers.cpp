// Where the registers in a devcoredump put the command processor. AMD does not document them; that
// CMD_BUFSZ is the size of the IB and BUFSZ what is left to fetch is read from real dumps.

#include <algorithm>

#include <fmt/format.h>

#include "analysis/hang/inquiry.hpp"

namespace pm4::hang {
namespace {

constexpr std::uint32_t kSizeMask = 0xfffff;
/// What a register of a block that is powered off reads as.
constexpr std::uint32_t kUnreadable = 0xffffffff;

std::optional<Address> address_in(const RegisterDump& dump, const std::string& low, const std::string& high) {
  const auto low_bits = dump.find(low);
  const auto high_bits = dump.find(high);
  if (!low_bits || !high_bits || low_bits == kUnreadable || (*low_bits | *high_bits) == 0)
    return std::nullopt;
  return Address{std::uint64_t{*high_bits} << 32 | (*low_bits & ~3U)};
}

std::optional<FetchPosition> graphics_position(const RegisterDump& dump, const std::string& prefix) {
  const auto base = address_in(dump, prefix + "_BASE_LO", prefix + "_BASE_HI");
  const auto size = dump.find(prefix + "_CMD_BUFSZ");
  const auto left = dump.find(prefix + "_BUFSZ");
  if (!base || !size || !left || *size == 0 || *size > kSizeMask || *left > *size) return std::nullopt;
  return FetchPosition{
      *base, Dwords{*size}, Dwords{*size - *left},
      fmt::format("{0}_BASE, and {0}_CMD_BUFSZ {1:#x} less {0}_BUFSZ {2:#x}", prefix, *size, *left)};
}

CpState compute_state(const RegisterDump& dump) {
  CpState state{.rptr = dump.find("CP_HQD_PQ_RPTR")};
  const auto base = address_in(dump, "CP_HQD_IB_BASE_ADDR", "CP_HQD_IB_BASE_ADDR_HI");
  const Dwords size{dump.find("CP_HQD_IB_CONTROL").value_or(0) & kSizeMask};
  const Dwords fetched{dump.find("CP_HQD_IB_RPTR").value_or(kUnreadable)};
  if (base && size.count != 0 && fetched <= size) {
    state.ib1 = {*base, size, fetched,
                 fmt::format("CP_HQD_IB_BASE_ADDR, and CP_HQD_IB_RPTR {:#x}", fetched.count)};
  }
  return state;
}

CpState graphics_state(const RegisterDump& dump) {
  CpState state{.rptr = dump.find("CP_RB_RPTR"),
                .ib1 = graphics_position(dump, "CP_IB1"),
                .ib2 = graphics_position(dump, "CP_IB2")};
  // The registers keep the last call after it has returned.
  if (state.ib2 && state.ib2->fetched == state.ib2->size) state.ib2.reset();
  return state;
}

}  // namespace

void read_cp_registers(Inquiry& inquiry) {
  if (inquiry.dump == nullptr || inquiry.ring.empty()) return;
  const std::vector<RegisterDump>& dumps = inquiry.dump->evidence.registers;
  const bool has_recovered = inquiry.timeout && (inquiry.timeout->recovery != Timeout::Recovery::Unknown ||
                                                 inquiry.has_caveat("fences-after-recovery"));
  if (!dumps.empty() && !inquiry.is_dump_from_timeout && has_recovered) {
    inquiry.caveat("registers-after-recovery",
                   "The registers in " + inquiry.dump->name +
                       " were read after the GPU had recovered, and were not used.");
    return;
  }
  const auto global = std::ranges::find(dumps, "", &RegisterDump::ring);
  const auto own = std::ranges::find(dumps, inquiry.ring, &RegisterDump::ring);
  const CpState first_queue = global == dumps.end() ? CpState{} : graphics_state(*global);
  const bool is_first_queue = is_same_ring(inquiry.ring, "gfx") || inquiry.ring == "gfx_0.0.0";

  if (is_first_queue && (first_queue.ib1 || own == dumps.end())) {
    inquiry.cp = first_queue;
  } else if (own != dumps.end()) {
    inquiry.cp = engine_of_ring(inquiry.ring) == Engine::Compute ? compute_state(*own) : graphics_state(*own);
  }
  if (inquiry.cp.rptr == kUnreadable) inquiry.cp.rptr.reset();
  if (!is_first_queue && first_queue.ib1) {
    inquiry.caveat(
        "other-queue-registers",
        fmt::format("CP_IB1_BASE ({}) and CP_RB_RPTR in {} are the first graphics queue's. They say "
                    "nothing of {}.",
                    hex(first_queue.ib1->base), inquiry.dump->name, inquiry.ring));
  }
}

}  // namespace pm4::hang
