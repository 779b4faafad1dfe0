#include "cp/machine/site.hpp"

#include <vector>

namespace pm4::machine {

std::optional<PacketLink> find_in_walk(const Session& session, std::size_t submission, const Site& site) {
  std::optional<PacketLink> elsewhere;  // The same packet, reached by another call.
  std::vector<std::uint64_t> last_at_depth(kMaxCallDepth + 2);
  Walker walker{session, submission};
  while (const Step* step = walker.next_packet()) {
    const Ib& ib = *step->ib;
    last_at_depth[ib.depth] = step->va() ? step->va()->value() : step->offset().count;
    if (step->va() != site.va || step->offset() != site.offset ||
        static_cast<std::size_t>(ib.root - walker.contents().roots.data()) != site.root) {
      continue;
    }
    if (site.caller == (ib.depth > 0 ? std::optional{last_at_depth[ib.depth - 1]} : std::nullopt))
      return PacketLink::of(*step);
    if (!elsewhere) elsewhere = PacketLink::of(*step);
  }
  return elsewhere;
}

}  // namespace pm4::machine
