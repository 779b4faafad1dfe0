#include "trace/given_memory.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace pm4 {
namespace {

/// No IB or shader is longer, so a read that needs a copy, or zeros, stops here.
constexpr Dwords kLongestMadeRead{1 << 20};
/// Past this, a read that would need a copy gives its first piece.
constexpr Dwords kMostJoined{1 << 26};

Address round_down_to_dword(Address va) { return Address{va.value() & ~std::uint64_t{3}}; }

class BlocksAtTime final : public Memory {
 public:
  BlocksAtTime(std::shared_ptr<const GivenBlocks> blocks, std::size_t time, Dwords size)
      : blocks_(std::move(blocks)), time_(time), size_(size) {}

  DwordView read(Vmid /*vmid*/, Address va, Dwords size) const override {
    return blocks_->read(va, size, time_);
  }
  Dwords gap(Vmid /*vmid*/, Address va, Dwords most) const override { return blocks_->gap(va, most); }
  Dwords size() const override { return size_; }

 private:
  std::shared_ptr<const GivenBlocks> blocks_;
  std::size_t time_;
  Dwords size_;
};

/// Where a dump's IBs and other blocks lie.
std::vector<AddressRange> ranges_held_by(const Trace& trace) {
  std::vector<AddressRange> ranges;
  std::set<std::shared_ptr<const Memory>> seen;
  for (std::size_t i = 0; i < trace.submissions().size(); ++i) {
    if (trace.device_of(i).buffers) continue;
    const std::shared_ptr<const Contents> contents = trace.contents(i);
    for (const Root& root : contents->roots) {
      if (root.va && root.kind == Root::Kind::Ib) ranges.push_back({*root.va, to_bytes(root.size)});
    }
    const auto* memory = dynamic_cast<const BlockMemory*>(contents->memory.get());
    if (memory == nullptr || !seen.insert(contents->memory).second) continue;
    for (const BlockMemory::Block& block : memory->blocks())
      ranges.push_back({block.va, Bytes{block.dwords.view.dwords.size_bytes()}});
  }
  return ranges;
}

std::vector<GivenBlock> zeros_in(std::span<const AddressRange> ranges) {
  std::vector<GivenBlock> zeros;
  for (const AddressRange& range : ranges) {
    const Address first = round_down_to_dword(range.va);
    zeros.push_back({first, to_dwords(range.va - first + range.size + Bytes{3})});
  }
  return zeros;
}

}  // namespace

GivenBlocks::GivenBlocks(std::vector<GivenBlock> blocks) : blocks_(std::move(blocks)) {
  const auto add = [this](std::size_t index, std::size_t time) {
    const GivenBlock& block = blocks_[index];
    history_.map({.va = block.va, .size = to_bytes(block.size), .buffer = {.id = index}}, time);
  };
  // Before their time, the first of them is uppermost.
  for (std::size_t i = blocks_.size(); i-- > 0;) add(i, 0);
  const bool overlaps = std::ranges::any_of(
      history_.entries(), [](const BufferMap::Entry& entry) { return entry.freed_before.has_value(); });
  for (std::size_t i = 0; overlaps && i < blocks_.size(); ++i) add(i, blocks_[i].time);
  for (const GivenBlock& block : blocks_) {
    if (block.size.count != 0) starts_.push_back(block.va);
  }
  std::ranges::sort(starts_);
}

std::optional<std::size_t> GivenBlocks::find(Address va, std::size_t time) const {
  const BufferMap::Entry* entry = history_.find(va, time);
  return entry != nullptr ? std::optional{entry->buffer.id} : std::nullopt;
}

DwordView GivenBlocks::read(Address va, Dwords size, std::size_t time) const {
  va = round_down_to_dword(va);
  const BufferMap::Entry* entry = history_.find(va, time);
  if (entry == nullptr) return {};
  const GivenBlock& block = blocks_[entry->buffer.id];
  size = std::min(size, to_dwords(Bytes{entry->end() - va.value()}));
  if (block.dwords) return block.dwords->view.slice(to_dwords(va - block.va).count, size.count);
  static const std::vector<std::uint32_t> kZeros(kLongestMadeRead.count);
  return {std::span{kZeros}.first(std::min(size, kLongestMadeRead).count)};
}

Dwords GivenBlocks::gap(Address va, Dwords most) const {
  const auto after = std::ranges::upper_bound(starts_, va);
  return after == starts_.end() ? most : std::min(most, to_dwords(*after - round_down_to_dword(va)));
}

std::shared_ptr<const Memory> memory_at(std::shared_ptr<const GivenBlocks> blocks, std::size_t time,
                                        Dwords size) {
  return std::make_shared<const BlocksAtTime>(std::move(blocks), time, size);
}

LayeredMemory::LayeredMemory(std::vector<std::shared_ptr<const Memory>> layers) : layers_(std::move(layers)) {
  std::erase(layers_, nullptr);
}

DwordView LayeredMemory::read_piece(Vmid vmid, Address va, Dwords size) const {
  for (const std::shared_ptr<const Memory>& layer : layers_) {
    if (const DwordView view = layer->read(vmid, va, size); view.size() != 0) return view;
    size = layer->gap(vmid, va, size);
  }
  return {};
}

DwordView LayeredMemory::read(Vmid vmid, Address va, Dwords size) const {
  if (size.count == 0) return {};
  const DwordView first = read_piece(vmid, va, size);
  size = std::min({size, kLongestMadeRead, to_dwords(Bytes{Address::kMask + 4 - va.value()})});
  if (first.size() == 0 || first.size() >= size.count) return first;
  const Dwords done{first.size()};
  if (read_piece(vmid, va + done, Dwords{1}).size() == 0) return first;

  const std::lock_guard lock{mutex_};
  if (const auto found = joined_.find({vmid, va, size}); found != joined_.end()) return found->second.view;
  if (joined_size_ > kMostJoined) return first;
  std::vector<std::uint32_t> dwords;
  std::vector<std::uint8_t> unknown;
  for (DwordView piece = first; piece.size() != 0;) {
    dwords.insert(dwords.end(), piece.dwords.begin(), piece.dwords.end());
    if (piece.unknown != nullptr) {
      unknown.resize(dwords.size() - piece.size());
      unknown.insert(unknown.end(), piece.unknown, piece.unknown + piece.size());
    }
    const Dwords have{dwords.size()};
    piece = have < size ? read_piece(vmid, va + have, size - have) : DwordView{};
  }
  if (!unknown.empty()) unknown.resize(dwords.size());
  joined_size_ += Dwords{dwords.size()};
  return (joined_[{vmid, va, size}] = SharedDwords::from(std::move(dwords), std::move(unknown))).view;
}

Dwords LayeredMemory::gap(Vmid vmid, Address va, Dwords most) const {
  for (const std::shared_ptr<const Memory>& layer : layers_) most = layer->gap(vmid, va, most);
  return most;
}

Dwords LayeredMemory::size() const {
  Dwords size;
  for (const std::shared_ptr<const Memory>& layer : layers_) size += layer->size();
  return size;
}

void declare_mapped(Trace& trace, std::span<const AddressRange> ranges) {
  AddressSpace declared;
  const auto ignore = [](const Mapping& /*mapping*/) {};
  for (const AddressRange& range : ranges) {
    if (range.size.count == 0) continue;
    declared.clear(range.va, range.size, ignore, ignore);
    declared.map({.va = range.va, .size = range.size, .access = Mapping::kEveryAccess});
  }
  for (Device& device : trace.devices)
    device.buffers = std::make_shared<const BufferMap>(device.buffers.get(), declared);
}

void give_memory(Trace& trace, std::vector<GivenBlock> blocks, std::span<const AddressRange> mapped) {
  const std::size_t submissions = trace.submissions().size();
  if (submissions == 0 || (blocks.empty() && mapped.empty())) return;
  const auto has_map = [](const Device& device) { return device.buffers != nullptr; };
  if (!mapped.empty() || std::ranges::all_of(trace.devices, has_map)) {
    std::vector<AddressRange> ranges = ranges_held_by(trace);
    for (const GivenBlock& block : blocks) ranges.push_back({block.va, to_bytes(block.size)});
    ranges.insert(ranges.end(), mapped.begin(), mapped.end());
    declare_mapped(trace, ranges);
  }

  // The submissions share it, and the work that each may do follows what it holds.
  Dwords share;
  for (const GivenBlock& block : blocks) share += Dwords{block.size.count / submissions};
  const auto over = memory_at(std::make_shared<const GivenBlocks>(std::move(blocks)), 0, share);
  const auto under = memory_at(std::make_shared<const GivenBlocks>(zeros_in(mapped)), 0, Dwords{0});
  for (std::size_t i = 0; i < submissions; ++i) {
    trace.loader(i) = [load = std::move(trace.loader(i)), over, under] {
      auto contents = std::make_shared<Contents>(*load());
      contents->memory = std::make_shared<const LayeredMemory>(std::vector{over, contents->memory, under});
      return contents;
    };
  }
}

}  // namespace pm4
