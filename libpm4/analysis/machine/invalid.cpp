#include "analysis/machine/invalid.hpp"

#include <algorithm>
#include <array>

namespace pm4 {

std::vector<lint::PlacedFinding> find_invalid_packets(const Session& session, Range submissions) {
  using lint::Rule;
  constexpr std::array kRules{Rule::UndefinedValue,
                              Rule::RegisterCount,
                              Rule::RegisterOutOfSpace,
                              Rule::RegisterNotOnQueue,
                              Rule::MisalignedAddress,
                              Rule::NonCanonicalAddress,
                              Rule::IbSize,
                              Rule::IbNotValid,
                              Rule::CallOnCompute,
                              Rule::IbNesting,
                              Rule::SkipIntoPacket,
                              Rule::SkipPastEnd,
                              Rule::EventIndex,
                              Rule::EventPacket,
                              Rule::EventNotOnQueue,
                              Rule::WrongInitiator};
  lint::Settings settings;
  settings.submissions = submissions;
  for (const lint::RuleInfo& rule : lint::rules()) {
    if (std::ranges::find(kRules, rule.id) == kRules.end()) settings.disabled.emplace_back(rule.name);
  }
  std::vector<lint::PlacedFinding> found = lint::check_trace(session, settings).findings;
  // What is run is all of an IB, so a skip past its end is one, even where `check` allows for a cut.
  std::erase_if(found, [](const lint::PlacedFinding& each) {
    return each.severity != Severity::Error && each.rule != lint::info_of(Rule::SkipPastEnd).name;
  });
  return found;
}

}  // namespace pm4
