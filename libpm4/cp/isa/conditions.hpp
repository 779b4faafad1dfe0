#pragma once

// Boolean functions of a shader's comparisons, as binary decision diagrams. They say in which lanes, and on
// which paths, an instruction runs.

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "cp/isa/node.hpp"

namespace pm4::isa {

/// A comparison or a mask, and what it must be.
struct Guard {
  NodeId condition = kData;
  bool holds = true;

  friend bool operator==(Guard, Guard) = default;
};

/// Equal functions have equal ids. Past a limit of work, a result is a new variable, which implies nothing.
class Conditions {
 public:
  using Id = std::uint32_t;
  static constexpr Id kNever = 0;
  static constexpr Id kAlways = 1;

  /// A new one. It stands for the node, unless that is kData.
  Id variable(NodeId node = kData);
  Id choose(Id condition, Id then, Id otherwise, unsigned depth = 0);
  Id both(Id a, Id b) { return choose(a, b, kNever); }
  Id either(Id a, Id b) { return choose(a, kAlways, b); }
  Id opposite(Id a) { return choose(a, kNever, kAlways); }
  bool implies(Id a, Id b) { return choose(a, b, kAlways) == kAlways; }

  /// Appends some of the guards that it implies. True if they are all that it asks.
  bool add_guards(Id condition, std::vector<Guard>& guards);

 private:
  struct Decision {
    std::uint32_t variable = 0;  ///< Later ones are decided first. 0 for the two constants.
    Id low = kNever;
    Id high = kNever;
  };

  Id decide(std::uint32_t variable, Id low, Id high);

  std::vector<Decision> decisions_{2};
  std::vector<NodeId> variables_{kData};
  std::map<std::array<Id, 3>, Id> unique_;
  std::map<std::array<Id, 3>, Id> chosen_;
};

}  // namespace pm4::isa
