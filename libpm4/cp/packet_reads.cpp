#include "cp/packet_reads.hpp"

#include <algorithm>
#include <utility>

#include "cp/shadow_ranges.hpp"

namespace pm4 {

std::optional<IndirectArguments> locate_arguments(const Packet& work, const Processor& cp) {
  std::optional<IndirectArguments> arguments = execution_of(work).arguments;
  if (!arguments || !arguments->is_offset) return arguments;
  const std::optional<Address>& base = cp.base(Base::Arguments, work).va;
  if (!base) return std::nullopt;
  arguments->va = *base + Bytes{arguments->va.value()};
  arguments->is_offset = false;
  return arguments;
}

PacketReads::PacketReads(Gpu gpu, Engine engine, ReadDword read_dword) : read_dword_(std::move(read_dword)) {
  trace_.devices.push_back({.gpu = gpu});
  trace_.add({.engine = engine, .is_whole = true}, Contents{});
  cp_.begin_submission(0, no_contents_);
}

void PacketReads::add_packet(const Packet& packet, const Effects& effects) {
  if (effects.launch && packet.language() == Language::Pm4) {
    const auto is_indirect = [](const MemoryAccess& access) {
      return access.field->id != FieldId::IndexBase;
    };
    if (std::ranges::none_of(effects.accesses, is_indirect)) return;
    if (const auto arguments = locate_arguments(packet, cp_)) add_arguments(*arguments);
    return;
  }
  if (effects.starts_dma()) return;
  for (const MemoryAccess& access : effects.accesses) {
    if (access.access != spec::Access::Read && access.access != spec::Access::ReadWrite) continue;
    // A packet that moves memory decides nothing by more than one value. A prefetch would bring in shader
    // code.
    const bool is_bulk = packet.category() == Category::Memory && access.size > Bytes{8};
    if (access.landing == Landing::Dma || is_bulk) continue;
    if (access.size) {
      add(access.va, *access.size);
    } else if (packet.category() == Category::Register) {
      for_each_shadow_range(packet, [&](RegisterOffset /*first*/, Dwords offset, std::uint64_t count) {
        add(access.va + offset, to_bytes(Dwords{count}));
      });
    } else if (const auto test = execution_of(packet).comparison; test && test->poll && test->poll->address) {
      add(*test->poll->address, Bytes{test->poll->is_64_bit ? 8U : 4U});
    }
  }
}

void PacketReads::add_arguments(const IndirectArguments& arguments) {
  std::uint64_t count = arguments.most;
  if (arguments.count) {
    add(*arguments.count, Bytes{4});
    // Its limit is often far above it.
    const auto now = ++counts_read_ <= kMostRanges ? read_dword_(*arguments.count) : std::nullopt;
    if (now) count = std::min<std::uint64_t>(count, *now);
  }
  if (count != 0) add(arguments.va, Bytes{(count - 1) * arguments.stride.count} + to_bytes(arguments.size));
}

void PacketReads::add(Address va, Bytes size) {
  if (size.count == 0) return;
  const Address first{va.value() & ~std::uint64_t{3}};
  ranges_.push_back({first, to_bytes(to_dwords(va - first + std::min(size, kMostOfOne) + Bytes{3}))});
  if (ranges_.size() == 4 * kMostRanges) join();
}

void PacketReads::join() {
  // Each range costs a record of about this size.
  constexpr Bytes kClose{48};
  std::ranges::sort(ranges_, {}, &AddressRange::va);
  std::vector<AddressRange> joined;
  Bytes total;
  for (const AddressRange& range : ranges_) {
    // A mapping can end at any page, so no gap is bridged across one.
    const auto is_close = [&](const AddressRange& last) {
      const Address end = last.va + last.size;
      return range.va <= end ||
             (range.va - end <= kClose && range.va.value() >> 12 == (end.value() - 1) >> 12);
    };
    if (joined.empty() || !is_close(joined.back())) joined.push_back({range.va, Bytes{0}});
    AddressRange& last = joined.back();
    const Bytes size = std::max(last.size, range.va - last.va + range.size);
    total += size - last.size;
    if (total > kMostInAll || joined.size() > kMostRanges) {
      if (last.size.count == 0) joined.pop_back();
      break;
    }
    last.size = size;
  }
  ranges_ = std::move(joined);
}

std::vector<AddressRange> PacketReads::finish() {
  join();
  return std::move(ranges_);
}

}  // namespace pm4
