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
  finish(last);
}

void Background::finish(const Pending& pending) {
  for (const Write& write : pending.writes) chip_->write(*view_, write, pending.site);
  if (pending.is_unbounded) chip_->memory.unsettle();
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
    finish(*at);
    at = pending_.erase(at);
  }
}

void Background::land_all() {
  while (!empty()) land_oldest();
}

const Pending* Background::writer_of(Span span, bool or_may) const {
  return find([&](const Pending& /*of*/, const Write& write) {
    return write.span.overlaps(span) && (or_may || write.is_sure());
  });
}

}  // namespace pm4::machine
