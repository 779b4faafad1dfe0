#include "cp/atomics.hpp"

#include <algorithm>

namespace pm4 {

std::optional<std::uint64_t> atomic_result(AtomicOp operation, std::optional<std::uint64_t> old,
                                           std::uint64_t operand, std::uint64_t compare) {
  // Bit 5 of an operation makes it 64 bits wide.
  const auto number = static_cast<unsigned>(operation);
  const std::uint64_t mask = (number & 0x20) != 0 ? UINT64_MAX : UINT32_MAX;
  const auto plain = static_cast<AtomicOp>(number & 0x1f);
  operand &= mask;
  if (plain == AtomicOp::SwapRtn32) return operand;
  if (!old) return std::nullopt;
  const std::uint64_t was = *old & mask;
  const std::uint64_t sign = mask / 2 + 1;
  const bool is_less_signed = (operand ^ sign) < (was ^ sign);
  switch (plain) {
    case AtomicOp::CmpswapRtn32: return was == (compare & mask) ? operand : was;
    case AtomicOp::AddRtn32: return (was + operand) & mask;
    case AtomicOp::SubRtn32: return (was - operand) & mask;
    case AtomicOp::SminRtn32: return is_less_signed ? operand : was;
    case AtomicOp::UminRtn32: return std::min(was, operand);
    case AtomicOp::SmaxRtn32: return is_less_signed ? was : operand;
    case AtomicOp::UmaxRtn32: return std::max(was, operand);
    case AtomicOp::AndRtn32: return was & operand;
    case AtomicOp::OrRtn32: return was | operand;
    case AtomicOp::XorRtn32: return was ^ operand;
    // These two wrap at the operand, as the shaders' instructions do.
    case AtomicOp::IncRtn32: return was >= operand ? 0 : was + 1;
    case AtomicOp::DecRtn32: return was == 0 || was > operand ? operand : was - 1;
    default: return std::nullopt;
  }
}

}  // namespace pm4
