// Draws and dispatches. No shader runs, so what one may write becomes unknown.

#include <algorithm>
#include <utility>

#include "cp/machine/queue.hpp"

namespace pm4::machine {
namespace {

class StandInAccess final : public ShaderAccess {
 public:
  StandInAccess(const MachineMemory& memory, const View& view, Vmid vmid)
      : memory_(memory), view_(view), vmid_(vmid) {}

  std::optional<std::uint32_t> read(Address va) override {
    const Span span = Span::of(locate(vmid_, va), Bytes{4});
    check(span, spec::Access::Read);
    const auto own = std::ranges::find_if(writes.rbegin(), writes.rend(), [span](const Write& write) {
      return write.span.start <= span.start && span.end <= write.span.end;
    });
    if (own != writes.rend()) {
      std::uint32_t value = 0;
      std::get<Pattern>(own->content).copy_out(span, reinterpret_cast<std::byte*>(&value));
      return value;
    }
    reads.push_back(span);
    const Reading found = memory_.read(view_, span.start, UINT32_MAX);
    return found.is_known() ? std::optional{static_cast<std::uint32_t>(*found.value)} : std::nullopt;
  }
  void write(Address va, std::span<const std::uint32_t> dwords) override {
    const Span span = Span::of(locate(vmid_, va), Bytes{dwords.size_bytes()});
    check(span, spec::Access::Write);
    if (dwords.empty()) return;
    Pattern pattern = Pattern::borrowing(span.start, dwords);
    pattern.own(span);
    writes.push_back({span, std::move(pattern)});
  }

  std::vector<Span> reads;
  std::vector<Write> writes;
  std::optional<std::pair<Span, spec::Access>> first_fault;

 private:
  void check(Span span, spec::Access access) {
    if (!first_fault && view_.find_fault(span, access == spec::Access::Write)) first_fault = {span, access};
  }

  const MachineMemory& memory_;
  const View& view_;
  Vmid vmid_;
};

/// An image's size is only a lower bound. Its levels and padding are taken to double it at most.
Bytes reach_of(const WorkAccess& access) {
  constexpr std::uint64_t kLargestTile = 1 << 16;
  return access.bound == WorkAccess::Bound::AtLeast ? Bytes{std::max(2 * access.size.count, kLargestTile)}
                                                    : access.size;
}

}  // namespace

void HardwareQueue::launch(const Running& running, const ReadAhead& read) {
  const Packet& packet = running.packet;
  const bool is_draw = packet.category() == Category::Draw;
  ++(is_draw ? chip_->counts.draws : chip_->counts.dispatches);
  ++register_epoch_;
  background_.land(std::exchange(gate_, 0));
  const WorkSet work{is_draw ? WorkKind::PixelShaders : WorkKind::ComputeShaders};
  if (chip_->options.on_work && stand_in(running, read, work)) return;
  if (read.count == 0U) return;
  if (running.effects.launch->is_generated || packet.language() != Language::Pm4)
    return chip_->memory.doubt_all(running.site);

  const Vmid vmid = running.buffer.ib.vmid;
  const auto [writes, version] = chip_->writes_of(*job_, packet, tracker_.state(), vmid);
  // Most draws write the targets of the one before.
  if (version == last_launch_.version && chip_->memory.time() == last_launch_.time &&
      (last_launch_.serial == 0 || background_.has(last_launch_.serial))) {
    return;
  }
  if (writes.unbounded_writes) chip_->memory.doubt_all(running.site);
  // After such a shader, the pointers of any other are in doubt.
  Pending pending{.site = running.site, .work = work, .is_unbounded = chip_->memory.has_doubted_all()};
  if (chip_->has_gds) pending.writes.push_back({{kGds, kConstantRam}, Write::Doubt{}});
  for (const WorkAccess& access : writes.accesses) {
    if (!access.writes() || access.is_private()) continue;
    Span span = Span::of(locate(vmid, access.va), reach_of(access));
    const std::optional<MappedMemory::Extent> extent = view().find(span.start);
    if (extent && access.bound != WorkAccess::Bound::Exact)
      span = span.within(Span::of(span.start, extent->size));
    pending.writes.push_back({span, Write::Doubt{}});
  }
  // They may be written at any time until the work ends.
  for (const Write& write : pending.writes) chip_->write(view(), write, running.site);
  const bool is_over =
      chip_->options.timing == Options::Timing::Prompt || (pending.writes.empty() && !pending.is_unbounded);
  const std::uint64_t serial = is_over ? 0 : background_.add(std::move(pending));
  last_launch_ = {version, chip_->memory.time(), serial};
}

bool HardwareQueue::stand_in(const Running& running, const ReadAhead& read, WorkSet work) {
  StandInAccess access{chip_->memory, view(), running.buffer.ib.vmid};
  if (!chip_->options.on_work({running.site, running.packet, tracker_.state(), read.dwords, read.count},
                              access))
    return false;
  if (access.first_fault) check(running, access.first_fault->first, access.first_fault->second);
  const auto stale =
      std::ranges::find_if(access.reads, [this](Span span) { return background_.writer_of(span); });
  if (stale != access.reads.end()) note_read(running, *stale);
  if (!access.writes.empty()) background_.add({running.site, std::nullopt, work, std::move(access.writes)});
  return true;
}

}  // namespace pm4::machine
