#include "cp/isa/conditions.hpp"

#include <algorithm>
#include <cstddef>

namespace pm4::isa {

Conditions::Id Conditions::variable(NodeId node) {
  variables_.push_back(node);
  return decide(static_cast<std::uint32_t>(variables_.size() - 1), kNever, kAlways);
}

Conditions::Id Conditions::decide(std::uint32_t variable, Id low, Id high) {
  if (low == high) return low;
  const auto [found, is_new] = unique_.try_emplace({variable, low, high}, static_cast<Id>(decisions_.size()));
  if (is_new) decisions_.push_back({variable, low, high});
  return found->second;
}

Conditions::Id Conditions::choose(Id condition, Id then, Id otherwise, unsigned depth) {
  constexpr std::size_t kMaxChoices = 1 << 16;
  constexpr unsigned kMaxDepth = 128;
  if (then == condition) then = kAlways;
  if (otherwise == condition) otherwise = kNever;
  if (condition == kAlways || then == otherwise) return then;
  if (condition == kNever) return otherwise;
  if (then == kAlways && otherwise == kNever) return condition;
  const std::array<Id, 3> all{condition, then, otherwise};
  if (const auto found = chosen_.find(all); found != chosen_.end()) return found->second;
  if (chosen_.size() >= kMaxChoices || depth >= kMaxDepth) return variable();

  std::uint32_t top = 0;
  for (const Id id : all) top = std::max(top, decisions_[id].variable);
  const auto with = [&](Id Decision::* side) {
    const auto of = [&](Id id) { return decisions_[id].variable == top ? decisions_[id].*side : id; };
    return choose(of(condition), of(then), of(otherwise), depth + 1);
  };
  const Id low = with(&Decision::low);
  const Id high = with(&Decision::high);
  // Variables that were made past the limit would be out of order below this one.
  const bool is_ordered = decisions_[low].variable < top && decisions_[high].variable < top;
  return chosen_[all] = is_ordered ? decide(top, low, high) : variable();
}

bool Conditions::add_guards(Id condition, std::vector<Guard>& guards) {
  constexpr unsigned kMaxSteps = 16;
  bool is_all = true;
  for (unsigned step = 0; step < kMaxSteps && condition > kAlways; ++step) {
    const Decision decision = decisions_[condition];
    const NodeId node = variables_[decision.variable];
    if (node != kData && (decision.low == kNever || decision.high == kNever)) {
      guards.push_back({node, decision.low == kNever});
    } else {
      is_all = false;
    }
    condition = either(decision.low, decision.high);
  }
  return is_all && condition == kAlways;
}

}  // namespace pm4::isa
