#pragma once

// What is printed while the Machine runs: its draws and dispatches, and on request every packet.

#include <cstdint>
#include <optional>
#include <utility>

#include "cp/machine/machine.hpp"
#include "support/json.hpp"

namespace pm4 {

/// With its submission and queue, if the trace has several.
void write_run_site(Output& out, const Trace& trace, const machine::Site& site);
/// The members "submission", "queue", "packet", "offset" and "va".
void write_run_site(JsonWriter& json, const machine::Site& site);

class RunProgress {
 public:
  /// Without `lists_all`, text shows only so many draws and dispatches.
  static constexpr std::uint64_t kListedWork = 8;

  RunProgress(Output& out, const Trace& trace, bool is_json, bool lists_all)
      : out_(out), trace_(trace), is_json_(is_json), lists_all_(lists_all) {}

  /// They refer to this object.
  machine::Options options();
  /// Says how much was left out.
  void finish();

 private:
  void add_packet(const machine::Site& site, const Packet& packet);
  void add_work(const machine::LaunchedWork& work);
  void add_work_record(const machine::LaunchedWork& work);

  Output& out_;
  const Trace& trace_;
  bool is_json_;
  bool lists_all_;
  std::uint64_t work_ = 0;
  std::optional<std::pair<std::size_t, Engine>> last_job_;
};

}  // namespace pm4
