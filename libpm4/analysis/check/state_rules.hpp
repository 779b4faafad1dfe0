#pragma once

#include <optional>

#include "analysis/check/work.hpp"
#include "cp/processor.hpp"

namespace pm4::lint {

/// The rules for the bases that the command processor holds for draws and dispatches, outside registers.
class StateRules {
 public:
  void check_launch(Work& work, const Effects& effects, const Processor& cp);

 private:
  void check_indices(const Work& work, const Effects& effects, const Processor& cp);

  std::optional<PacketId> judged_indices_;
};

}  // namespace pm4::lint
