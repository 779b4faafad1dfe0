#include "cp/machine/pattern.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace pm4::machine {

void Pattern::copy_out(Span span, std::byte* out) const {
  const std::uint64_t offset = span.start - origin;
  if (bytes != nullptr) {
    std::memmove(out, bytes + offset, span.size());
    return;
  }
  std::uint64_t done = std::min<std::uint64_t>(span.size(), sizeof value);
  for (std::uint64_t i = 0; i < done; ++i)
    out[i] = static_cast<std::byte>(value >> 8 * ((offset + i) & (width - 1U)));
  for (; done < span.size(); done *= 2) std::memcpy(out + done, out, std::min(done, span.size() - done));
}

void Pattern::own(Span span) {
  if (bytes == nullptr || owner != nullptr) return;
  const std::byte* const first = bytes + (span.start - origin);
  if (span.size() <= sizeof value) {
    *this = {.origin = span.start, .width = sizeof value};
    std::memcpy(&value, first, span.size());
    return;
  }
  const auto copy = std::make_shared<const std::vector<std::byte>>(first, first + span.size());
  *this = {.origin = span.start, .bytes = copy->data(), .owner = copy};
}

}  // namespace pm4::machine
