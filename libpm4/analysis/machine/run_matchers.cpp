#include <ostream>
#include <utility>

#include <pm4/machine.hpp>

#include "support/output.hpp"

namespace pm4::testing {

template <class Subject>
RunMatcher<Subject>::RunMatcher(std::string claim, std::function<bool(const Subject&, std::string& why)> test)
    : claim_(std::move(claim)), test_(std::move(test)) {}

template <class Subject>
bool RunMatcher<Subject>::MatchAndExplain(const Subject& subject, std::ostream* why) const {
  std::string reason;
  const bool matches = test_(subject, reason);
  if (why != nullptr) *why << reason;
  return matches;
}

template <class Subject>
void RunMatcher<Subject>::DescribeTo(std::ostream* out) const {
  *out << claim_;
}

template <class Subject>
void RunMatcher<Subject>::DescribeNegationTo(std::ostream* out) const {
  *out << "anything but: " << claim_;
}

template class RunMatcher<RunResult>;
template class RunMatcher<Machine>;

RunMatcher<RunResult> Finishes() {
  return {"finishes, with nothing assumed and no race", [](const RunResult& result, std::string& /*why*/) {
            return result.end == RunResult::End::Finished && result.caveats.empty();
          }};
}

RunMatcher<RunResult> MayFinish() {
  return {"finishes", [](const RunResult& result, std::string& /*why*/) {
            return result.end == RunResult::End::Finished;
          }};
}

RunMatcher<RunResult> Hangs() {
  return {"hangs",
          [](const RunResult& result, std::string& /*why*/) { return result.end == RunResult::End::Hang; }};
}

RunMatcher<RunResult> Faults(Value<Address> va) {
  return {va.has_value() ? render([&](Output& out) { out << "faults at " << va.value(); }) : "faults",
          [va](const RunResult& result, std::string& /*why*/) {
            return result.end == RunResult::End::Fault && (!va.has_value() || result.address == va.value());
          }};
}

RunMatcher<Machine> MemoryHolds(Value<Address> va, std::vector<std::uint32_t> dwords) {
  std::string claim = render([&](Output& out) {
    out << "holds at " << va.value() << ':';
    for (const std::uint32_t dword : dwords) out << ' ' << Hex{dword};
  });
  return {std::move(claim),
          [start = va.value(), dwords = std::move(dwords)](const Machine& machine, std::string& why) {
            const std::vector<std::optional<std::uint32_t>> found =
                machine.read(start, Dwords{dwords.size()});
            for (std::size_t i = 0; i < found.size() && why.empty(); ++i) {
              if (found[i] != dwords[i]) why = "where " + machine.describe(start + Dwords{i});
            }
            return why.empty();
          }};
}

}  // namespace pm4::testing
