// Terms about what a packet reads and writes, by the name of a resource or through descriptors.

#include <algorithm>
#include <utility>

#include "analysis/query/predicates.hpp"
#include "analysis/resources/resource_set.hpp"
#include "analysis/resources/uses.hpp"

namespace pm4::query {
namespace {

class UseTest final : public Test {
 public:
  UseTest(const Session& session, std::span<const Resource* const> resources,
          std::vector<Comparison::Interval> ranges, Reach reach)
      : resources_(resources), ranges_(std::move(ranges)), reach_(reach), reader_(session) {}

  void begin(Scope& scope) override {
    hits_.clear();
    next_hit_ = 0;
    const std::size_t device = scope.session.trace().submissions()[scope.submission].device;
    std::vector<const Resource*> present;
    if (!resources_.has_any(device, scope.submission) && ranges_.empty()) return;
    reader_.begin_submission(scope.submission, *scope.contents);
    for (Walker walker = scope.walker(); const Step* step = walker.next(); walker.skip_padding()) {
      for (const ResourceUse& use : reader_.visit(*step)) {
        if ((reach_ == Reach::Reads && !use.reads()) || (reach_ == Reach::Writes && !use.writes())) continue;
        const auto is_meant = [&](const Resource* resource) {
          return use.is_for(*resource, scope.submission);
        };
        resources_.find(device, use.va, use.size.value_or(Bytes{1}), present);
        const bool is_named = std::ranges::any_of(present, is_meant);
        const bool is_guess = use.evidence != Evidence::Exact ||
                              (is_named && use.place && use.place.evidence() != Evidence::Exact);
        const AddressUse hit{.va = use.va,
                             .size = use.size,
                             .access = use.access,
                             .is_guess = is_guess,
                             .name = use.through,
                             .packet = step->id.index};
        // Fields, targets and the pointers to tables are what address_test() finds.
        if (!is_named && (!use.stage || use.is_table || !is_in_range(hit))) continue;
        hits_.push_back(hit);
        scope.evidence = std::max(scope.evidence, hit.evidence());
      }
    }
  }

  bool matches(const Step& step, Match& match) override {
    bool found = false;
    for (; next_hit_ < hits_.size() && hits_[next_hit_].packet <= step.id.index; ++next_hit_) {
      const AddressUse& hit = hits_[next_hit_];
      if (hit.packet != step.id.index) continue;
      found = true;
      const auto is_same = [&](const AddressUse& other) {
        return other.name == hit.name && other.va == hit.va && other.access == hit.access;
      };
      if (std::ranges::none_of(match.addresses, is_same)) match.addresses.push_back(hit);
    }
    return found;
  }

 private:
  bool is_in_range(const AddressUse& use) const {
    return std::ranges::any_of(ranges_, [&](const Comparison::Interval& range) {
      return use.overlaps(Address{range.first},
                          Bytes{std::min(range.last - range.first, Address::kMask) + 1});
    });
  }

  ResourceSet resources_;
  std::vector<Comparison::Interval> ranges_;
  Reach reach_;
  UseReader reader_;
  std::vector<AddressUse> hits_;
  std::size_t next_hit_ = 0;
};

}  // namespace

TestPtr use_test(const Session& session, const Term& term, Reach reach) {
  Comparison numbers{Operator::Equal};
  std::vector<const Resource*> resources;
  for (const Word& value : term.values) {
    if (!is_resource_name(session, value) && numbers.add(value)) continue;
    try {
      std::ranges::copy(choose_resources(session, value.text), std::back_inserter(resources));
    } catch (const Error& error) {
      value.fail(std::string{error.what()} + "; " + term.name.text + " also takes an address or a range");
    }
  }
  return std::make_unique<UseTest>(session, resources, numbers.intervals(), reach);
}

bool is_resource_name(const Session& session, const Word& value) {
  if (value.text.starts_with("0x")) return false;
  return !session.resources().named(value.text).empty() || !Comparison{Operator::Equal}.add(value);
}

}  // namespace pm4::query
