#pragma once

// Mapped calls as text and as JSON, for every view of them.

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/commands/coverage.hpp"
#include "api/vulkan/driver_work.hpp"
#include "report/call_arguments.hpp"
#include "trace/calls/mapping.hpp"
#include "trace/calls/recording.hpp"

namespace pm4 {

/// " (inferred)", or nothing if it is exact. Whatever rests on a mapping ends with this.
void write_evidence(Output& out, Evidence evidence);
/// `#7 vkCmdDispatch`. As the writer of a packet, its evidence is `mapping.run_at(packet).evidence`.
void write_call_name(Output& out, const MappedCall& call, Evidence evidence = Evidence::Exact);
/// Whether a Vulkan call is followed by `for #3 clEnqueueNDRangeKernel`.
enum class Parent : std::uint8_t { Named, Omitted };
/// `#7 vkCmdDispatch(groupCountX=4, groupCountY=1, groupCountZ=1)`, with " (inferred)" unless it is exact.
void write_call(Output& out, const MappedCall& call, api::Detail detail = api::Detail::Brief,
                Parent parent = Parent::Named);
/// `#3 clFinish(command_queue="queue 0")`, and how it ended unless that was well.
void write_host_call(Output& out, const api::HostCall& call, api::Detail detail = api::Detail::Brief);
/// "CL_INVALID_VALUE", or its number.
std::string describe_status(std::int32_t status);
/// "12 packets, 48 dwords, 1 internal draw", or "no packets".
void write_cost(Output& out, const MappedCall& call);
/// "2 internal draws" after `separator`, or nothing if the call made none.
void write_internal_work(Output& out, const MappedCall& call, std::string_view separator);
/// `queue "uploads" 0 of family 1`.
std::string describe(const api::QueueName& queue);
/// `command buffer "shadows"`, or `secondary command buffer #3`.
std::string describe(const MappedCommandBuffer& buffer);

/// The whole record of kind "command", for a Vulkan call. `driver_work` is that of the whole submission.
void write_command_record(JsonWriter& json, const CallMapping& mapping, const MappedCall& call,
                          std::size_t submission, std::span<const DriverWork> driver_work = {});
/// The same for an OpenCL call. It leaves the record open.
JsonWriter& begin_host_call_record(JsonWriter& json, const Trace& trace, const api::HostCall& call,
                                   Cost cost);

/// Writes the record of a call, after that of the OpenCL call that caused it. Each of those is written once,
/// with what it cost in the first submission that names it.
class CommandRecords {
 public:
  /// Both outlive this.
  CommandRecords(JsonWriter& json, const Trace& trace) : json_(json), trace_(trace) {}

  void write(const CallMapping& mapping, const MappedCall& call, std::size_t submission,
             std::span<const DriverWork> driver_work = {});

 private:
  JsonWriter& json_;
  const Trace& trace_;
  std::vector<bool> is_written_;         ///< By id.
  std::optional<std::size_t> costs_of_;  ///< A submission.
  std::map<api::CallId, Cost> costs_;
};

/// The members of a packet's record: "command", "owner" and "evidence" and, where they apply, "internal" and
/// "caused_by".
void write_owner_members(JsonWriter& json, const CallMapping& mapping, const PacketRun& run);

}  // namespace pm4
