#pragma once

// The accesses that a later one may still conflict with, by address.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "cp/work/access.hpp"

namespace pm4 {

/// Some bytes and, if they are an image's, which parts of it.
struct ByteRegion {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::uint64_t image = 0;  ///< Its address. Zero for plain bytes.
  Subresources subresources;

  static ByteRegion of(Address va, Bytes size) {
    return {va.value(), va.value() + std::min(size.count, Address::kMask)};
  }

  bool overlaps(const ByteRegion& other) const {
    return first < other.end && other.first < end &&
           (image == 0 || image != other.image || subresources.overlaps(other.subresources));
  }
  bool contains(const ByteRegion& other) const {
    const Subresources& inner = other.subresources;
    return first <= other.first && other.end <= end &&
           (image == 0 ||
            (image == other.image && subresources.first_level <= inner.first_level &&
             inner.last_level <= subresources.last_level && subresources.first_layer <= inner.first_layer &&
             inner.last_layer <= subresources.last_layer));
  }
  /// What two that overlap have in common.
  ByteRegion shared_with(const ByteRegion& other) const {
    ByteRegion shared{std::max(first, other.first), std::min(end, other.end)};
    if (image != other.image) return shared;
    const Subresources& theirs = other.subresources;
    shared.image = image;
    shared.subresources = {std::max(subresources.first_level, theirs.first_level),
                           std::min(subresources.last_level, theirs.last_level),
                           std::max(subresources.first_layer, theirs.first_layer),
                           std::min(subresources.last_layer, theirs.last_layer)};
    return shared;
  }
  friend bool operator==(const ByteRegion&, const ByteRegion&) = default;
};

/// Holds one record for each region and tag. Most reads never meet a write, so a record is sorted in only
/// when a search needs it. Pointers last until the next put() or erase_if().
template <class Record>
class AccessTable {
 public:
  Record* find(const ByteRegion& where, std::uint64_t tag) {
    const std::uint32_t index = places_.empty() ? 0 : place_of(where, tag);
    return index != 0 && slots_[index - 1].is_live ? &slots_[index - 1].record : nullptr;
  }

  void put(const ByteRegion& where, std::uint64_t tag, const Record& record) {
    if (slots_.size() * 2 >= places_.size()) rehash(std::max<std::size_t>(places_.size() * 2, 64));
    std::uint32_t& index = place_of(where, tag);
    if (index == 0) {
      slots_.push_back({where, tag});
      index = static_cast<std::uint32_t>(slots_.size());
    }
    Slot& slot = slots_[index - 1];
    slot.record = record;
    if (!std::exchange(slot.is_live, true)) unsorted_.push_back(index - 1);
  }

  /// Calls visit(region, record) for those that overlap, and erases each for which it returns true. False
  /// if there are too many to try them all.
  template <class Visit>
  bool search(const ByteRegion& where, Visit&& visit) {
    for (const std::uint32_t index : unsorted_) {
      const ByteRegion& added = slots_[index].where;
      const auto size_class = static_cast<unsigned>(std::bit_width(added.end - added.first) + 1) / 2;
      sorted_[size_class].emplace(added.first, index);
      size_classes_ |= 1U << size_class;
    }
    unsorted_.clear();
    std::size_t tried = 0;
    for (std::uint32_t rest = size_classes_; rest != 0; rest &= rest - 1) {
      const auto size_class = static_cast<unsigned>(std::countr_zero(rest));
      auto& starts = sorted_[size_class];
      const std::uint64_t longest = std::uint64_t{1} << 2 * size_class;
      auto at = starts.lower_bound({where.first - std::min(where.first, longest), 0});
      while (at != starts.end() && at->first < where.end) {
        Slot& slot = slots_[at->second];
        slot.is_live = !slot.where.overlaps(where) || !visit(std::as_const(slot.where), slot.record);
        at = slot.is_live ? std::next(at) : starts.erase(at);
        if (slot.is_live && ++tried == kMostTried) return false;
      }
    }
    return true;
  }

  template <class Predicate>
  void erase_if(Predicate&& is_erased) {
    if (std::erase_if(slots_, [&](const Slot& slot) { return !slot.is_live || is_erased(slot.record); }) == 0)
      return;
    for (; size_classes_ != 0; size_classes_ &= size_classes_ - 1)
      sorted_[static_cast<unsigned>(std::countr_zero(size_classes_))].clear();
    unsorted_.clear();
    for (std::uint32_t index = 0; index < slots_.size(); ++index) unsorted_.push_back(index);
    rehash(std::bit_ceil(slots_.size() * 4 + 64));
  }

  /// With those that a search has erased, until the next erase_if().
  std::size_t size() const { return slots_.size(); }

 private:
  static constexpr std::size_t kMostTried = 256;

  struct Slot {
    ByteRegion where;
    std::uint64_t tag = 0;
    bool is_live = false;
    Record record{};
  };

  std::uint32_t& place_of(const ByteRegion& where, std::uint64_t tag) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    std::uint64_t hash = 0;
    for (const std::uint64_t part :
         {where.first, where.end, std::bit_cast<std::uint64_t>(where.subresources), tag})
      hash = (std::rotl(hash, 29) ^ part) * kGoldenRatio;
    for (hash >>= 32;; ++hash) {
      std::uint32_t& index = places_[hash & (places_.size() - 1)];
      if (index == 0 || (slots_[index - 1].tag == tag && slots_[index - 1].where == where)) return index;
    }
  }

  void rehash(std::size_t size) {
    places_.assign(size, 0);
    for (std::uint32_t index = 0; index < slots_.size(); ++index)
      place_of(slots_[index].where, slots_[index].tag) = index + 1;
  }

  std::vector<Slot> slots_;
  std::vector<std::uint32_t> places_;  ///< A hash table of indices into `slots_`, counted from 1.
  std::vector<std::uint32_t> unsorted_;
  /// By first byte, for each power of 4 that sizes stay below.
  std::array<std::set<std::pair<std::uint64_t, std::uint32_t>>, 26> sorted_;
  std::uint32_t size_classes_ = 0;
};

}  // namespace pm4
