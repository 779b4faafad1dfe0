#include "analysis/sync/barrier_pair.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>

namespace pm4 {
namespace {

using Covers = QueueDependency::Covers;

/// One of so many barriers next to either access will do if it stays anyway.
constexpr std::ptrdiff_t kNearBarriers = 16;

/// Calls visit() with each bit, or once with none.
template <class Visit>
void for_each_usage(vulkan::Usages usages, Visit&& visit) {
  do {
    visit(usages & (0 - usages));
    usages &= usages - 1;
  } while (usages != 0);
}

bool covers_all(const QueueDependency& dependency, const ByteRegion& where) {
  return dependency.covers == Covers::All ||
         (dependency.covers == Covers::Range && dependency.where.contains(where));
}

}  // namespace

NeedFinder::Pair::Pair(std::deque<Node>& window, const Record& earlier, const Record& later)
    : window_(window),
      earlier_(earlier),
      later_(later),
      shared_(earlier.where.shared_with(later.where)),
      first_(std::ranges::upper_bound(window, earlier.time, {}, &Node::time)),
      end_(std::ranges::lower_bound(first_, window.end(), later.time, {}, &Node::time)),
      first_carriers_(carriers_of(earlier)),
      second_carriers_(carriers_of(later)) {}

const std::vector<NeedFinder::Link>& NeedFinder::Pair::between() {
  if (!between_.empty()) return between_;
  for (auto node = first_; node != end_; ++node) {
    for (std::size_t index = 0; index < node->dependencies.size(); ++index)
      between_.push_back({&*node, index});
  }
  return between_;
}

std::vector<NeedFinder::Link> NeedFinder::Pair::carriers_of(const Record& record) const {
  std::vector<Link> links;
  if (record.usages != 0) return links;
  const auto node = std::ranges::lower_bound(window_, record.time, {}, &Node::time);
  if (node == window_.end() || node->time != record.time) return links;
  if (record.carrier) return {{&*node, *record.carrier}};
  for (std::size_t index = 0; index < node->dependencies.size(); ++index) links.push_back({&*node, index});
  return links;
}

bool NeedFinder::Pair::may_cover(const Link& link) const {
  return link->covers == Covers::All || link->covers == Covers::Unknown ||
         (link->covers != Covers::Nothing && link->where.overlaps(shared_));
}

bool NeedFinder::Pair::takes_earlier(const Link& link, Usages usage) const {
  return ((earlier_.writes ? link->source.accessed : link->source.executed) & usage) != 0 &&
         earlier_.call >= link->first_source && earlier_.call <= link->last_source;
}

bool NeedFinder::Pair::takes_later(const Link& link, Usages usage) const {
  return ((earlier_.writes ? link->destination.accessed : link->destination.executed) & usage) != 0 &&
         later_.call <= link->last_destination;
}

bool NeedFinder::Pair::give() {
  bool is_ordered = false;
  // The program is taken to be right, so the usages that nothing orders are not the true ones.
  for_each_usage(earlier_.usages, [&](Usages first) {
    for_each_usage(later_.usages, [&](Usages second) {
      is_ordered |=
          (first != 0 && second != 0 ? give_directly(first, second) : give_to_carrier(first, second)) ||
          give_to_chain(first, second);
    });
  });
  if (is_ordered) return true;
  // The packets of any of them may be all that keeps the two apart.
  for (const std::vector<Link>* links :
       {&between(), &std::as_const(first_carriers_), &std::as_const(second_carriers_)}) {
    for (const Link& link : *links) {
      link.need().keeps_masks = true;
      link.node->needs->add_doubt(BarrierNeeds::Doubt::Unordered);
    }
  }
  return false;
}

bool NeedFinder::Pair::give_directly(Usages first, Usages second) {
  // One that stays anyway, then the narrowest, then the latest, since it can serve the most pairs.
  const auto rank = [](const Link& link) {
    const bool stays = link->is_transition || link.need().source.stages != 0;
    const int width = std::popcount(link->source.executed) + std::popcount(link->source.accessed) +
                      std::popcount(link->destination.accessed);
    return std::tuple{stays, -width, link.node->gap};
  };
  std::optional<Link> best;
  const auto consider = [&](const Link& link) {
    // A wait is for all memory, but validation layers see one only on the resource that it names.
    const bool covers = covers_all(link.node->dependencies[link.index], shared_) ||
                        (!earlier_.writes && link->covers == Covers::Nothing);
    if (link->is_plain && !link.node->is_repeat[link.index] && covers && takes_earlier(link, first) &&
        takes_later(link, second) && (!best || rank(link) > rank(*best)))
      best = link;
  };
  const auto search = [&](auto node, const auto& end) {
    for (; node != end; ++node) {
      for (std::size_t index = 0; index < node->dependencies.size(); ++index) consider({&*node, index});
    }
  };
  if (end_ - first_ > 2 * kNearBarriers) {
    search(first_, first_ + kNearBarriers);
    search(end_ - kNearBarriers, end_);
  }
  if (!best || !std::get<0>(rank(*best))) search(first_, end_);
  if (best) take(*best, first, second);
  return best.has_value();
}

/// A transition comes after the first scope of its own barrier, and before the second.
bool NeedFinder::Pair::give_to_carrier(Usages first, Usages second) {
  for (const Link& link : first != 0 ? second_carriers_ : first_carriers_) {
    if (first != 0 ? !takes_earlier(link, first) : !takes_later(link, second)) continue;
    take(link, first, second);
    return true;
  }
  return false;
}

/// Events, subpass dependencies, barriers on a part of the bytes, and barriers that only do it together.
bool NeedFinder::Pair::give_to_chain(Usages first, Usages second) {
  vulkan::StageMask reached = 0;
  for (const Link& link : first_carriers_) reached |= link->destination.stages;
  bool is_available = first == 0 || !earlier_.writes;
  std::vector<Link> chain = first_carriers_;
  const auto follows = [&](const Link& link) {
    const bool is_first = (link->source.executed & first) != 0 && earlier_.call >= link->first_source &&
                          earlier_.call <= link->last_source;
    if (!is_first && (link->source.stages & reached) == 0) return false;
    is_available |= may_cover(link) && (link->source.accessed & first) != 0;
    return true;
  };
  std::vector<Link> ends;
  bool is_complete = false;
  const std::vector<Link>& candidates = between();
  for (auto link = candidates.begin(); link != candidates.end() && !is_complete; ++link) {
    if (!follows(*link)) continue;
    reached |= (*link)->destination.stages;
    chain.push_back(*link);
    if (!is_available || !takes_later(*link, second) ||
        (!may_cover(*link) && (earlier_.writes || (*link)->covers != Covers::Nothing)))
      continue;
    ends.push_back(*link);
    is_complete = !earlier_.writes || covers_all(link->node->dependencies[link->index], shared_);
  }
  for (const Link& link : second_carriers_) {
    if (follows(link) && is_available) ends.push_back(link);
  }
  if (ends.empty()) return false;

  is_whole_ = false;
  for (const std::vector<Link>* links : {&chain, &ends}) {
    for (const Link& link : *links) {
      link.need().keeps_masks = true;
      link.node->needs->add_doubt(BarrierNeeds::Doubt::Chain);
    }
  }
  for (const Link& link : ends) list(link);
  // The bytes that these leave out may be those of an earlier write.
  if (!is_complete && second != 0) keep_since(earlier_.since, BarrierNeeds::Doubt::Chain);
  return true;
}

void NeedFinder::Pair::keep_since(std::uint64_t time, BarrierNeeds::Doubt doubt) const {
  for (auto node = std::ranges::upper_bound(window_, time, {}, &Node::time);
       node != window_.end() && node->time < earlier_.time; ++node) {
    for (std::size_t index = 0; index < node->dependencies.size(); ++index) {
      if (const Link link{&*node, index};
          may_cover(link) && (link->destination.accessed & later_.usages) != 0) {
        link.need().keeps_masks = true;
        node->needs->add_doubt(doubt);
      }
    }
  }
}

void NeedFinder::Pair::take(const Link& link, Usages first, Usages second) {
  BarrierNeeds::Dependency& need = link.need();
  need.source.stages |= vulkan::stages_of(first);
  need.destination.stages |= vulkan::stages_of(second);
  if (earlier_.writes) {
    need.source.accessed |= first;
    need.destination.accessed |= second;
  }
  is_whole_ &= first == 0 || covers_all(link.node->dependencies[link.index], earlier_.where);
  list(link);
}

void NeedFinder::Pair::list(const Link& link) const {
  BarrierNeeds& needs = *link.node->needs;
  const bool knows_earlier = earlier_.resource != nullptr && !earlier_.is_aliased;
  const Record& named =
      later_.resource == nullptr || (later_.is_aliased && knows_earlier) ? earlier_ : later_;
  const Resource* resource = named.resource;
  const ConflictType type = !earlier_.writes ? ConflictType::WriteAfterRead
                            : later_.writes  ? ConflictType::WriteAfterWrite
                                             : ConflictType::ReadAfterWrite;
  // One pair for each resource is enough, and one is enough for each later run.
  const auto is_alike = [&](const OrderedPair& pair) {
    return pair.resource == resource && (resource != nullptr || pair.va == Address{shared_.first}) &&
           (pair.type == type || pair.later == later_.call || pair.earlier == earlier_.call);
  };
  const OrderedPair pair{type,     earlier_.call,          later_.call,
                         resource, Address{shared_.first}, named.is_aliased};
  if (const auto alike = std::ranges::find_if(needs.pairs, is_alike); alike != needs.pairs.end()) {
    // The nearest access says most.
    if (alike->later == pair.later && alike->earlier < pair.earlier) *alike = pair;
    return;
  }
  needs.has_more_pairs |= needs.pairs.size() == BarrierNeeds::kMostPairs;
  if (!needs.has_more_pairs) needs.pairs.push_back(pair);
}

}  // namespace pm4
