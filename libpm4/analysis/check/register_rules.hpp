#pragma once

#include <optional>
#include <vector>

#include <pm4/register_spec.hpp>

#include "analysis/check/context.hpp"

namespace pm4::lint {

/// Checks the registers that a sound packet of Category::Register names.
void check_registers(Context& context, const Step& step);

/// Finds a shader address that was not shifted from its high register alone, for inputs without a buffer map.
class ProgramRules {
 public:
  explicit ProgramRules(Context& context) : context_(&context) {}

  /// Takes each sound packet of Category::Register.
  void visit(const Step& step);

 private:
  Context* context_;
  std::optional<Generation> generation_;
  std::vector<const spec::Register*> high_halves_;  ///< By offset in the SH space. Null for other registers.
};

}  // namespace pm4::lint
