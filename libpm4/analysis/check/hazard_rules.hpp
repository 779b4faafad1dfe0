#pragma once

// The rules on accesses that nothing orders.

#include <memory>
#include <optional>

#include "analysis/check/context.hpp"
#include "analysis/hazards/conflicts.hpp"

namespace pm4::lint {

class HazardRules {
 public:
  HazardRules(const Session& session, Context& context);

  void begin_submission(std::shared_ptr<const Contents> contents) {
    if (finder_) finder_->begin_submission(context_.index(), std::move(contents));
  }
  /// Takes every step, once `cp` has.
  void visit(const Step& step, const Effects& effects, const Processor& cp) {
    if (finder_) finder_->visit(step, effects, cp);
  }
  void finish() { context_.report().unjudged = finder_ ? finder_->unjudged() : 0; }

 private:
  void report(const Conflict& hazard, const Step& step);

  const Session& session_;
  Context& context_;
  std::optional<ConflictFinder> finder_;  ///< Empty if the rules are turned off.
};

}  // namespace pm4::lint
