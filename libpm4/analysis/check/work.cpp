#include "analysis/check/work.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "support/text.hpp"

namespace pm4::lint {

StageField FieldsByName::operator()(std::string_view name, std::string_view field) const {
  return find_stage_field(table, name, field);
}

std::vector<StageField> FieldsByName::each(std::size_t count, std::string_view pattern,
                                           std::string_view field) const {
  std::vector<StageField> found;
  found.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    found.push_back((*this)(fmt::format(fmt::runtime(pattern), i), field));
  return found;
}

bool Work::is_unset(const StageField& field) const {
  if (!field) return false;
  const TrackedValue& held = state[field.offset];
  // In a whole submission, BeforeInput is left only where the user says that a fragment is one.
  return (held.is_unset() || held.source == TrackedValue::Source::BeforeInput) && context_.is_whole();
}

std::string_view Work::name(const StageField& field) const {
  return spec::find_register(gpu.target(), field.offset)->name;
}

void Work::report(Rule rule, std::string message, std::string_view doubt) const {
  if (doubt.empty()) doubt = context_.gpu_doubt();
  if (Finding* finding = context_.add(rule, step, std::hash<std::string>{}(message), doubt)) {
    finding->message = std::move(message);
  }
}

void Work::need(const StageField& field) {
  if (is_unset(field)) lack(name(field), state[field.offset].has_writer);
}

void Work::lack(std::string_view what, bool is_inherited) {
  if (std::ranges::find(missing_, what) == missing_.end()) missing_.push_back(what);
  is_all_inherited_ &= is_inherited;
}

void Work::report_missing() const {
  if (missing_.empty()) return;
  report(Rule::StateNotSet, fmt::format("nothing in the submission has set {}", join_words(missing_, "or")),
         is_all_inherited_ ? kInheritedDoubt : "");
}

void Work::check_base(const StageField& low, const StageField& high, std::string_view what) {
  need(low);
  need(high);
  // A ring's addresses are the kernel's, which can start at 0.
  if (or_cleared(low) == 0U && (!high || or_cleared(high) == 0U) && step.ib->kind() != Root::Kind::Ring) {
    report(Rule::NullBase, fmt::format("{} is at address 0: {} {}", what, name(low),
                                       is_cleared(low) ? "has not been set since CLEAR_STATE" : "is 0"));
  }
  // RegisterRules judges the high half of a shader's address as it is written.
  const FieldBits upper = high ? state[high.offset].exact() : std::nullopt;
  if (upper && !fits_high_half(*upper) && !context_.report().has_checked_buffers &&
      name(high).find("_PGM_") == std::string_view::npos) {
    report(Rule::AddressNotShifted,
           fmt::format("{} is {:#x}, but holds only bits 47:40 of the address", name(high), *upper),
           "without a buffer map, the stray bits are the only sign of it");
  }
}

}  // namespace pm4::lint
