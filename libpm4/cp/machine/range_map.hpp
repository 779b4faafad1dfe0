#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "trace/memory.hpp"

namespace pm4::machine {

/// A byte of some VMID's memory or, past those, of a store on the chip.
using Location = std::uint64_t;
inline constexpr unsigned kAddressBits = 48;
inline constexpr Location kGds = Location{256} << kAddressBits;
inline constexpr Location kConstantRam = Location{257} << kAddressBits;

constexpr Location locate(Vmid vmid, Address va) { return Location{vmid} << kAddressBits | va.value(); }

struct Span {
  Location start = 0;
  Location end = 0;

  /// It ends with its address space.
  static Span of(Location start, Bytes size) {
    return {start, start + std::min(size.count, Address::kMask + 1 - (start & Address::kMask))};
  }
  std::uint64_t size() const { return end - start; }
  bool overlaps(Span other) const { return std::max(start, other.start) < std::min(end, other.end); }
  Span within(Span other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
  /// By a distance that may wrap.
  Span moved(std::uint64_t by) const { return {start + by, end + by}; }
};

/// A value for each of some spans that do not overlap.
template <class T>
class RangeMap {
 public:
  void assign(Span span, T value) {
    if (span.size() == 0) return;
    const auto same = ranges_.upper_bound(span.start);
    if (same != ranges_.end() && same->first == span.end && same->second.start == span.start) {
      same->second.value = std::move(value);
    } else {
      ranges_.emplace_hint(clear(same, span), span.end, Range{span.start, std::move(value)});
    }
  }
  void erase(Span span) {
    if (span.size() != 0) clear(ranges_.upper_bound(span.start), span);
  }
  void clear() { ranges_.clear(); }
  std::size_t size() const { return ranges_.size(); }

  /// The first value that reaches into the span, with the part of the span that it has. Null if none does.
  std::pair<Span, const T*> first_in(Span span) const {
    const auto found = ranges_.upper_bound(span.start);
    if (found == ranges_.end() || found->second.start >= span.end || span.size() == 0) return {{}, nullptr};
    return {span.within({found->second.start, found->first}), &found->second.value};
  }
  /// Calls visit(Span, const T&), in order.
  template <class Visit>
  void for_each(Span span, Visit&& visit) const {
    for (auto at = ranges_.upper_bound(span.start); at != ranges_.end() && at->second.start < span.end; ++at)
      visit(span.within({at->second.start, at->first}), at->second.value);
  }

 private:
  struct Range {
    Location start;
    T value;
  };
  using Ranges = std::map<Location, Range>;  ///< By their ends.

  /// Takes the first range that ends past the span's start, and returns the first that lies after the span.
  typename Ranges::iterator clear(typename Ranges::iterator at, Span span) {
    if (at != ranges_.end() && at->second.start < span.start)
      ranges_.emplace_hint(at, span.start, at->second);
    while (at != ranges_.end() && at->first <= span.end) at = ranges_.erase(at);
    if (at != ranges_.end()) at->second.start = std::max(at->second.start, span.end);
    return at;
  }

  Ranges ranges_;
};

}  // namespace pm4::machine
