#include "trace/buffer_map.hpp"

#include <algorithm>
#include <span>

namespace pm4 {
namespace {

Mapping slice(Mapping mapping, std::uint64_t start, std::uint64_t end) {
  mapping.offset += Address{start} - mapping.va;
  mapping.va = Address{start};
  mapping.size = Bytes{end - start};
  return mapping;
}

Bytes clamp_to_address_space(Address va, Bytes size) {
  return std::min(size, Bytes{Address::kMask + 1 - va.value()});
}

}  // namespace

void AddressSpace::clear(Address va, Bytes size, const Visit& on_removed, const Visit& on_remnant) {
  if (size.count == 0) return;
  const std::uint64_t end = va.value() + clamp_to_address_space(va, size).count;
  const auto keep = [&](const Mapping& remnant) {
    map(remnant);
    on_remnant(remnant);
  };
  const Mapping* const first = find(va);
  auto next = mappings_.lower_bound(first != nullptr ? first->va : va);
  while (next != mappings_.end() && next->first.value() < end) {
    const Mapping old = next->second;
    next = mappings_.erase(next);
    on_removed(old);
    if (old.va < va) keep(slice(old, old.va.value(), va.value()));
    if (old.end() > end) keep(slice(old, end, old.end()));
  }
}

const Mapping* AddressSpace::find(Address va) const {
  const auto after = mappings_.upper_bound(va);
  if (after == mappings_.begin()) return nullptr;
  const Mapping& mapping = std::prev(after)->second;
  return va.value() < mapping.end() ? &mapping : nullptr;
}

BufferMap::BufferMap(const BufferMap* base, const AddressSpace& declared) {
  const std::span<const Entry> old = base != nullptr ? base->entries_ : std::span<const Entry>{};
  const std::size_t old_declared = base != nullptr ? base->declared_ : 0;
  std::uint64_t last_id = 0;
  for (const Entry& entry : old) last_id = std::max(last_id, entry.buffer.id);
  for (const Entry& entry : old.first(old_declared)) entries_.push_back(entry);
  for (const auto& [va, mapping] : declared.mappings()) {
    entries_.push_back({mapping});
    entries_.back().buffer = {.id = ++last_id, .size = mapping.size};
    entries_.back().offset = Bytes{0};
  }
  declared_ = entries_.size();
  for (const Entry& entry : old.subspan(old_declared)) entries_.push_back(entry);
}

void BufferMap::map(const Mapping& mapping, std::size_t next_submission) {
  if (mapping.size.count == 0) return;
  Mapping clamped = mapping;
  clamped.size = clamp_to_address_space(mapping.va, mapping.size);
  unmap(clamped.va, clamped.size, next_submission);
  live_.map(clamped);
  add_entry(clamped, next_submission);
}

void BufferMap::unmap(Address va, Bytes size, std::size_t next_submission) {
  const auto end_entry = [&](const Mapping& removed) {
    entries_[live_entries_.extract(removed.va).mapped()].freed_before = next_submission;
  };
  live_.clear(va, size, end_entry, [&](const Mapping& remnant) { add_entry(remnant, next_submission); });
}

void BufferMap::add_entry(const Mapping& mapping, std::size_t next_submission) {
  live_entries_[mapping.va] = entries_.size();
  entries_.push_back({mapping, next_submission});
}

void BufferMap::build_index() const {
  std::vector<IntervalIndex::Interval> intervals;
  intervals.reserve(entries_.size());
  for (const Entry& entry : entries_) intervals.emplace_back(entry.va.value(), entry.end());
  index_ = IntervalIndex{intervals};
}

const BufferMap::Entry* BufferMap::find(Address va, std::size_t submission) const {
  std::call_once(is_indexed_, [this] { build_index(); });
  const auto first_submission = [this](std::uint32_t index) { return entries_[index].first_submission; };
  std::optional<std::uint32_t> latest;
  const Entry* declared = nullptr;
  index_.for_each_node(va.value(), [&](std::size_t node) {
    const std::vector<std::uint32_t>& items = index_.nodes()[node];
    const auto later = std::ranges::upper_bound(items, submission, {}, first_submission);
    if (later != items.begin()) latest = std::max(latest.value_or(0), *(later - 1));
    if (!items.empty() && items.front() < declared_) declared = &entries_[items.front()];
  });
  if (latest && declared != nullptr && entries_[*latest].is_freed_at(submission)) return declared;
  return latest ? &entries_[*latest] : nullptr;
}

}  // namespace pm4
