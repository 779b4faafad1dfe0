// The search is the greedy one along the diagonals of the edit graph (known as Myers'), with a bound on the
// number of edits. Past the bound, it is run over a moving window, with and without unique elements as
// anchors.

#include "analysis/diff/subsequence.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace pm4::diff {
namespace {

using KeySpan = std::span<const std::uint32_t>;
using Index = std::int64_t;

constexpr Index kMostEdits = 2048;
constexpr Index kWindowEdits = 32;
constexpr Index kUnreached = -1;

Pair pair_of(Index a, Index b) { return {static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(b)}; }

/// The paths from one corner of the edit graph. Diagonal k holds the points with x - y = k.
class Search {
 public:
  Search(KeySpan a, KeySpan b) : a_(a), b_(b) {}

  /// Spreads from `from` towards `to` until it arrives, which returns true, or a limit is reached.
  bool run(Pair from, Pair to, Index most_edits, Index most_steps) {
    from_ = from;
    const Index n = to.a - from.a;
    const Index m = to.b - from.b;
    reach_.clear();
    Index steps = 0;
    for (edits_ = 0;; ++edits_) {
      Index furthest = kUnreached;
      for (Index k = -edits_; k <= edits_; k += 2) {
        Index x = edits_ == 0 ? 0 : start_of(edits_, k, n, m).first;
        const Index start = x;
        while (x != kUnreached && x < n && x - k < m && same(x, x - k)) ++x;
        steps += 1 + x - start;
        reach_.push_back(x);
        if (x != kUnreached && 2 * x - k > furthest) {
          furthest = 2 * x - k;
          best_ = k;
        }
      }
      size_ = {n, m};
      if (furthest == n + m) return true;
      if (edits_ == most_edits || steps > most_steps) return false;
    }
  }

  /// Appends the matches of the path that got furthest, and returns its end.
  Pair take(std::vector<Pair>& pairs) const {
    const auto first = static_cast<std::ptrdiff_t>(pairs.size());
    Index k = best_;
    for (Index edits = edits_; edits >= 0; --edits) {
      const auto [start, previous] =
          edits == 0 ? std::pair<Index, Index>{} : start_of(edits, k, size_.first, size_.second);
      for (Index x = reach(edits, k); x-- > start;) pairs.push_back(pair_of(from_.a + x, from_.b + x - k));
      k = previous;
    }
    std::reverse(pairs.begin() + first, pairs.end());
    const Index x = reach(edits_, best_);
    return pair_of(from_.a + x, from_.b + x - best_);
  }

 private:
  bool same(Index x, Index y) const {
    return a_[static_cast<std::size_t>(from_.a + x)] == b_[static_cast<std::size_t>(from_.b + y)];
  }
  Index reach(Index edits, Index k) const {
    if (k < -edits || k > edits) return kUnreached;
    return reach_[static_cast<std::size_t>(edits * (edits + 1) / 2 + (k + edits) / 2)];
  }
  /// Where one more edit gets to on diagonal k, and the diagonal that it comes from.
  std::pair<Index, Index> start_of(Index edits, Index k, Index n, Index m) const {
    const Index left = reach(edits - 1, k - 1);
    const Index above = reach(edits - 1, k + 1);
    const Index by_removal = left != kUnreached && left < n ? left + 1 : kUnreached;
    const Index by_insertion = above != kUnreached && above - k <= m ? above : kUnreached;
    return by_insertion >= by_removal ? std::pair{by_insertion, k + 1} : std::pair{by_removal, k - 1};
  }

  KeySpan a_;
  KeySpan b_;
  Pair from_{};
  std::pair<Index, Index> size_;
  std::vector<Index> reach_;  ///< For each number of edits and each diagonal, the furthest x.
  Index edits_ = 0;
  Index best_ = 0;
};

bool is_open(Pair from, Pair to) { return from.a < to.a && from.b < to.b; }

bool match_exactly(Search& search, Pair from, Pair to, std::vector<Pair>& pairs) {
  constexpr Index kStepsPerElement = 64;
  constexpr Index kFreeSize = 1024;
  const Index size = Index{to.a - from.a} + (to.b - from.b);
  // Short sequences may take their quadratic time.
  const Index steps = size * std::max(kStepsPerElement, size <= kFreeSize ? size : 0);
  if (!search.run(from, to, kMostEdits, steps)) return false;
  search.take(pairs);
  return true;
}

void match_by_window(Search& search, Pair from, Pair to, std::vector<Pair>& pairs) {
  while (is_open(from, to)) {
    search.run(from, to, kWindowEdits, INT64_MAX);
    from = search.take(pairs);
  }
}

/// A sequence without the elements that the other lacks, which no match can use.
struct Shared {
  std::vector<std::uint32_t> keys;
  std::vector<std::uint32_t> places;
  std::vector<std::uint32_t> new_places;  ///< By old place, for those that were kept.
};

std::vector<std::uint64_t> sorted_with_places(KeySpan keys) {
  std::vector<std::uint64_t> sorted(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) sorted[i] = std::uint64_t{keys[i]} << 32 | i;
  std::ranges::sort(sorted);
  return sorted;
}

Shared keep(KeySpan keys, const std::vector<bool>& is_shared) {
  Shared shared;
  for (std::uint32_t i = 0; i < keys.size(); ++i) {
    shared.new_places.push_back(static_cast<std::uint32_t>(shared.keys.size()));
    if (!is_shared[i]) continue;
    shared.keys.push_back(keys[i]);
    shared.places.push_back(i);
  }
  return shared;
}

struct Census {
  Shared a;
  Shared b;
  std::vector<Pair> unique;  ///< Elements that each has once, by their new places, in the order of a.
};

Census take_census(KeySpan a, KeySpan b) {
  const std::vector<std::uint64_t> left = sorted_with_places(a);
  const std::vector<std::uint64_t> right = sorted_with_places(b);
  std::vector<bool> in_b(a.size());
  std::vector<bool> in_a(b.size());
  std::vector<Pair> unique;
  const auto mark = [](const std::vector<std::uint64_t>& sorted, std::size_t& at, std::vector<bool>& marks) {
    const std::size_t first = at;
    for (; at < sorted.size() && sorted[at] >> 32 == sorted[first] >> 32; ++at)
      marks[sorted[at] & UINT32_MAX] = true;
    return at - first;
  };
  for (std::size_t i = 0, j = 0; i < left.size() && j < right.size();) {
    if (left[i] >> 32 != right[j] >> 32) {
      ++(left[i] < right[j] ? i : j);
      continue;
    }
    const Pair first{static_cast<std::uint32_t>(left[i]), static_cast<std::uint32_t>(right[j])};
    const std::size_t count = mark(left, i, in_b);
    if (mark(right, j, in_a) == 1 && count == 1) unique.push_back(first);
  }
  Census census{keep(a, in_b), keep(b, in_a), std::move(unique)};
  for (Pair& pair : census.unique) pair = {census.a.new_places[pair.a], census.b.new_places[pair.b]};
  std::ranges::sort(census.unique, {}, &Pair::a);
  return census;
}

/// The longest run of pairs that rises in b as well as in a.
std::vector<Pair> longest_rising(const std::vector<Pair>& pairs) {
  std::vector<std::size_t> ends;
  std::vector<std::size_t> before(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto end =
        std::ranges::lower_bound(ends, pairs[i].b, {}, [&](std::size_t at) { return pairs[at].b; });
    before[i] = end == ends.begin() ? i : *(end - 1);
    if (end == ends.end()) {
      ends.push_back(i);
    } else {
      *end = i;
    }
  }
  std::vector<Pair> run(ends.size());
  for (std::size_t i = run.size(), at = ends.empty() ? 0 : ends.back(); i-- > 0; at = before[at])
    run[i] = pairs[at];
  return run;
}

Pair end_of(KeySpan a, KeySpan b) {
  return {static_cast<std::uint32_t>(a.size()), static_cast<std::uint32_t>(b.size())};
}

std::vector<Pair> match_distant(KeySpan a, KeySpan b) {
  const Census census = take_census(a, b);
  Search search{census.a.keys, census.b.keys};
  const Pair end = end_of(census.a.keys, census.b.keys);
  std::vector<Pair> pairs;
  if (is_open({}, end) && !match_exactly(search, {}, end, pairs)) {
    match_by_window(search, {}, end, pairs);
    std::vector<Pair> anchored;
    Pair from{};
    for (const Pair anchor : longest_rising(census.unique)) {
      match_by_window(search, from, anchor, anchored);
      anchored.push_back(anchor);
      from = {anchor.a + 1, anchor.b + 1};
    }
    if (!anchored.empty()) match_by_window(search, from, end, anchored);
    // In a stream that repeats itself, a stray anchor can do more harm than good.
    if (anchored.size() > pairs.size()) pairs = std::move(anchored);
  }
  for (Pair& pair : pairs) pair = {census.a.places[pair.a], census.b.places[pair.b]};
  return pairs;
}

}  // namespace

std::vector<Pair> common_subsequence(KeySpan a, KeySpan b) {
  std::vector<Pair> pairs;
  const Pair end = end_of(a, b);
  Pair from{};
  for (; is_open(from, end) && a[from.a] == b[from.b]; ++from.a, ++from.b) pairs.push_back(from);
  Pair to = end;
  while (is_open(from, to) && a[to.a - 1] == b[to.b - 1]) to = {to.a - 1, to.b - 1};

  if (is_open(from, to)) {
    Search search{a, b};
    if (search.run(from, to, kWindowEdits, INT64_MAX)) {
      search.take(pairs);
    } else {
      for (const Pair pair :
           match_distant(a.subspan(from.a, to.a - from.a), b.subspan(from.b, to.b - from.b))) {
        pairs.push_back({from.a + pair.a, from.b + pair.b});
      }
    }
  }
  for (; to.a < end.a; ++to.a, ++to.b) pairs.push_back(to);
  return pairs;
}

}  // namespace pm4::diff
