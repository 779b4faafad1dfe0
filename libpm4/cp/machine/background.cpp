#include "cp/machine/background.hpp"

#include <algorithm>
#include <utility>

namespace pm4::machine {

std::uint64_t Background::add(Pending pending) {
  if (pending_.size() == kMostPending) land_oldest();
  pending.serial = ++serial_;
  for (Write& write : pending.writes) {
    if (auto* pattern = std::get_if<Pattern>(&write.content)) pattern->own(write.span);
  }
  pending_.push_back(std::move(pending));
  if (chip_->options.timing == Options::Timing::Prompt) land_all();
  return serial_;
}

bool Background::has(std::uint64_t serial) const {
  return std::ranges::binary_search(pending_, serial, {}, &Pending::serial);
}

void Background::land(std::uint64_t serial) {
  const auto found = std::ranges::lower_bound(pending_, serial, {}, &Pending::serial);
  if (found == pending_.end() || found->serial != serial) return;
  const Pending last = std::move(*found);
  pending_.erase(found);
  while (last.landing) {
    const auto earlier = std::ranges::find(pending_, last.landing, &Pending::landing);
    if (earlier == pending_.end() || earlier->serial > serial) break;
    land(earlier->serial);
  }
  if (last.landing == Landing::Event) land_work(last.work, serial);
  for (const Write& write : last.writes) chip_->write(*view_, write, last.site);
}

void Background::land_work(WorkSet work, std::uint64_t before) {
  const auto is_covered = [&](const Pending& each) {
    return each.serial < before && each.landing != Landing::Event && work.has_all(each.work);
  };
  for (auto at = pending_.begin(); at != pending_.end();) {
    if (!is_covered(*at)) {
      ++at;
      continue;
    }
    for (const Write& write : at->writes) chip_->write(*view_, write, at->site);
    at = pending_.erase(at);
  }
}

void Background::land_all() {
  while (!empty()) land_oldest();
}

template <class Test>
const Pending* Background::find(Test&& test) const {
  const auto found = std::ranges::find_if(
      pending_, [&](const Pending& each) { return std::ranges::any_of(each.writes, test); });
  return found == pending_.end() ? nullptr : &*found;
}

const Pending* Background::writer_of(Span span, bool or_may) const {
  return find([&](const Write& write) {
    const auto* measured = std::get_if<Store>(&write.content);
    const bool is_unsure = std::holds_alternative<Write::Doubt>(write.content) ||
                           (measured != nullptr && write.span.size() > 16);
    return write.span.overlaps(span) && (or_may || !is_unsure);
  });
}

const Pending* Background::reader_of(Span span) const {
  return find([span](const Write& write) { return write.source().overlaps(span); });
}

}  // namespace pm4::machine
