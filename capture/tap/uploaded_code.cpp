#include "capture/tap/uploaded_code.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "capture/tap/locks.hpp"
#include "cp/shader_code.hpp"
#include "cp/shader_stages.hpp"

namespace pm4::tap {
namespace {

struct Uploads {
  struct Code {
    std::uint64_t buffer = 0;
    std::vector<std::uint32_t> dwords;
  };

  std::map<Address, Code> by_address;
  Dwords size;
};

/// Under Lock::Cards. It is never destroyed, as a submit may come at exit.
Uploads& process_uploads() {
  static auto* const uploads = new Uploads;
  return *uploads;
}

/// Most copies are not of code, and the end of one tells.
std::vector<std::uint32_t> code_in(const LiveMemory& memory, Address va, Dwords size) {
  const Dwords tail = std::min(size, Dwords{256});
  std::vector<std::uint32_t> dwords;
  if (size > kMaxCodeSize || !memory.peek(va + (size - tail), tail, dwords)) return {};
  if (std::ranges::count(dwords, kCodeEnd) == 0) return {};
  dwords.clear();
  if (!memory.peek(va, size, dwords) || !ends_in_marker(dwords)) return {};
  dwords.resize(code_length(dwords) + kCodeMarkerRun);
  return dwords;
}

}  // namespace

void note_copy(const LiveMemory& memory, Address to, Address from, Bytes size) {
  constexpr Dwords kMaxKept = to_dwords(Bytes{64 << 20});
  const std::optional<std::uint64_t> buffer =
      to.value() % kCodeAlignment == 0 ? memory.buffer_at(to) : std::nullopt;
  if (!buffer || memory.cpu_buffer_at(to)) return;
  std::vector<std::uint32_t> code = code_in(memory, from, to_dwords(size));
  const auto lock = hold(Lock::Cards);
  Uploads& uploads = process_uploads();
  for (auto old = uploads.by_address.lower_bound(to);
       old != uploads.by_address.end() && old->first < to + size;) {
    uploads.size -= Dwords{old->second.dwords.size()};
    old = uploads.by_address.erase(old);
  }
  if (code.empty() || uploads.size > kMaxKept) return;
  uploads.size += Dwords{code.size()};
  uploads.by_address[to] = {*buffer, std::move(code)};
}

std::vector<std::uint32_t> uploaded_code(const LiveMemory& memory, Address va) {
  const std::optional<std::uint64_t> buffer = memory.buffer_at(va);
  const auto lock = hold(Lock::Cards);
  const Uploads& uploads = process_uploads();
  const auto found = uploads.by_address.find(va);
  return found != uploads.by_address.end() && found->second.buffer == buffer ? found->second.dwords
                                                                             : std::vector<std::uint32_t>{};
}

}  // namespace pm4::tap
