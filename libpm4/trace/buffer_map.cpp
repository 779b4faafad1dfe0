#include "trace/buffer_map.hpp"

#include <algorithm>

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
  for (const Entry& entry : entries_) bounds_.insert(bounds_.end(), {entry.va.value(), entry.end()});
  std::ranges::sort(bounds_);
  bounds_.erase(std::ranges::unique(bounds_).begin(), bounds_.end());
  nodes_.resize(2 * bounds_.size());
  const auto leaf = [&](std::uint64_t bound) {
    return bounds_.size() +
           static_cast<std::size_t>(std::ranges::lower_bound(bounds_, bound) - bounds_.begin());
  };
  for (std::uint32_t index = 0; index < entries_.size(); ++index) {
    std::size_t low = leaf(entries_[index].va.value());
    for (std::size_t high = leaf(entries_[index].end()); low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) nodes_[low++].push_back(index);
      if (high % 2 == 1) nodes_[--high].push_back(index);
    }
  }
}

const BufferMap::Entry* BufferMap::find(Address va, std::size_t submission) const {
  std::call_once(is_indexed_, [this] { build_index(); });
  const auto bounds_up_to = std::ranges::upper_bound(bounds_, va.value()) - bounds_.begin();
  if (bounds_up_to == 0) return nullptr;

  const auto first_submission = [this](std::uint32_t index) { return entries_[index].first_submission; };
  std::optional<std::uint32_t> latest;
  for (std::size_t node = bounds_.size() + static_cast<std::size_t>(bounds_up_to) - 1; node > 0; node /= 2) {
    const auto later = std::ranges::upper_bound(nodes_[node], submission, {}, first_submission);
    if (later != nodes_[node].begin()) latest = std::max(latest.value_or(0), *(later - 1));
  }
  return latest ? &entries_[*latest] : nullptr;
}

}  // namespace pm4
