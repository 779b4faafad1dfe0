#pragma once

// What the groups of rules share: the submission at hand, and the findings so far.

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>

#include "analysis/check/check.hpp"
#include "trace/packet_link.hpp"

namespace pm4::lint {

Place place_of(const Step& step);
/// `ib` is an Ib::ordinal.
Place place_of(const PacketLink& packet, std::size_t ib);

class Context {
 public:
  Context(const Session& session, const Settings& settings);

  /// Counts an occurrence. Returns the finding, for the caller to word, unless it is not to be listed.
  /// Occurrences with the same rule, packet name, `subject` and doubt are one finding.
  PlacedFinding* add(Rule rule, const Place& place, std::uint64_t subject = 0, std::string_view doubt = {});
  PlacedFinding* add(Rule rule, const Step& step, std::uint64_t subject = 0, std::string_view doubt = {});
  bool is_enabled(Rule rule) const { return !disabled_[static_cast<std::size_t>(rule)]; }
  Report& report() { return report_; }

  void begin_submission(std::size_t index) { index_ = index; }
  const Session& session() const { return *session_; }
  const Trace& trace() const { return *trace_; }
  const Submission& submission() const { return trace_->submissions()[index_]; }
  const Device& device() const { return trace_->device_of(index_); }
  std::size_t index() const { return index_; }

  /// An address of the submission in hex and, in brackets, its resource if that is known.
  std::string describe(Address va) const;

  /// What an IB is, once the user's word on bare dwords is taken.
  Root::Kind kind_of(const Ib& ib) const;
  /// Whether the submission inherits no state.
  bool is_whole() const { return submission().is_whole || settings_->scope == CheckScope::Submission; }

  /// Doubts for a finding that holds on this generation, or this queue, only. Empty if that is certain.
  std::string_view gpu_doubt() const;
  std::string_view queue_doubt() const;
  /// For a finding that rests on AMD's tables or on Linux. Empty unless the GPU is a console.
  std::string_view console_doubt() const;

 private:
  using Key = std::tuple<Rule, std::uint64_t, std::string_view, std::string_view>;

  const Session* session_;
  const Trace* trace_;
  const Settings* settings_;
  std::size_t index_ = 0;
  std::bitset<kRuleCount> disabled_;
  Report report_;
  std::map<Key, std::size_t> listed_;
  /// By rule, for the certain and the doubtful apart, so that the second cannot crowd out the first.
  std::array<std::array<std::size_t, 2>, kRuleCount> listed_counts_{};
};

}  // namespace pm4::lint
