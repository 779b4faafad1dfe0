#include "import/listed.hpp"

#include <set>

#include "trace/walker.hpp"

namespace pm4 {

void FillBudget::spend(std::uint64_t dwords, const LineReader& lines) {
  if (dwords > left_) {
    lines.fail(
        "the offsets skip or repeat more dwords than the limit, which is about 16 million. "
        "Check the offset, or give the dwords as a binary file.");
  }
  left_ -= dwords;
}

void SparseDwords::grow_to(std::size_t size) {
  if (size <= dwords_.size()) return;
  dwords_.resize(size, 0);
  unknown_.resize(size, 1);
}

void SparseDwords::set(std::size_t index, std::uint32_t value) {
  grow_to(index + 1);
  dwords_[index] = value;
  unknown_[index] = 0;
}

void add_unreached_ibs(Trace& trace, std::size_t first, std::span<const BlockMemory::Block> ibs,
                       const std::shared_ptr<const Memory>& memory) {
  std::set<std::pair<Vmid, Address>> reached;
  std::size_t walked = first;
  for (const BlockMemory::Block& ib : ibs) {
    for (; walked < trace.submissions().size(); ++walked) {
      for (Walker walker{trace, walked}; const Step* step = walker.next();) {
        const bool is_ib = step->kind == Step::Kind::EnterIb && step->ib->kind() == Root::Kind::Ib;
        if (is_ib && step->ib->va) reached.emplace(step->ib->vmid, *step->ib->va);
      }
    }
    if (reached.contains({ib.vmid, ib.va})) continue;

    Root root = Root::of(Root::Kind::Ib, ib.dwords);
    root.va = ib.va;
    root.vmid = ib.vmid;
    Submission submission{.device = trace.devices.size() - 1};
    if (ib.vmid != 0) submission.vmid = ib.vmid;
    trace.add(std::move(submission), Contents{.roots = {std::move(root)}, .memory = memory});
  }
}

std::optional<IbTarget> target_at_end(DwordView dwords) {
  constexpr std::size_t kLength = 4;
  // The packet has kept its shape, and GFX8 has all of its forms.
  constexpr Target kAnyTarget{Generation::Gfx8};
  if (dwords.size() < kLength) return std::nullopt;
  const Packet packet = Decoder{dwords.slice(dwords.size() - kLength, kLength), kAnyTarget}.at(Dwords{0});
  if (packet.damage() != Damage::None || packet.category() != Category::Control) return std::nullopt;
  const auto va = packet.field<Address>(FieldId::IbBase);
  const auto size = packet.field<Dwords>(FieldId::IbSize);
  if (!va || !size) return std::nullopt;
  return IbTarget{*va, *size, packet.field<Vmid>(FieldId::Vmid).value_or(0), packet.is_set(FieldId::Chain)};
}

}  // namespace pm4
