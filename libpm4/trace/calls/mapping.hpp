#pragma once

// Which API call wrote each packet of a submission.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "trace/calls/host_call.hpp"
#include "trace/calls/submit.hpp"
#include "trace/session.hpp"

namespace pm4 {

/// Who wrote a packet. All but the first two are the driver's own.
enum class Owner : std::uint8_t {
  Unknown,
  Call,
  Preamble,  ///< Ahead of the command buffers, or ahead of the first call of one.
  Postamble,
  Padding,
  Chaining,
  Housekeeping,  ///< In a submission that the driver made for itself, as it does to present.
};
/// "unknown", "call", "preamble" and so on.
std::string_view name_of(Owner owner);

/// An index into CallMapping::calls(), or kNoCall.
using CallIndex = std::uint32_t;
inline constexpr CallIndex kNoCall = 0xffffffff;

/// Consecutive packets of which the same is known. Packets are counted as in PacketId::index.
struct PacketRun {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  Dwords dwords;
  CallIndex call = kNoCall;  ///< The call that wrote them, if the owner is Call.
  /// For state that was written late, at a draw or dispatch: the earlier call that asked for it. This link is
  /// always inferred.
  CallIndex cause = kNoCall;
  Owner owner = Owner::Unknown;
  Evidence evidence = Evidence::Inferred;  ///< Of `owner` and `call`.
  bool is_internal = false;                ///< Draws or dispatches that the program did not ask for.
};

struct MappedCall {
  api::Call call;
  api::CallId id = 0;
  /// Its packets lie from `first_packet` up to `end_packet`, with perhaps padding, chains and the packets of
  /// secondaries among them. If it wrote none, both are the packet before which it stands. What it wrote for
  /// another engine of a gang is counted, but lies outside.
  std::uint64_t first_packet = 0;
  std::uint64_t end_packet = 0;
  std::uint64_t packets = 0;
  Dwords dwords;
  std::uint32_t internal_draws = 0;
  std::uint32_t internal_dispatches = 0;
  std::uint32_t command_buffer = 0;  ///< Index into CallMapping::command_buffers().
  /// The calls that opened the innermost label and the render pass around it. The call that ends one is
  /// inside it, and the call that begins one is not. Follow `label` again for the outer labels.
  CallIndex label = kNoCall;
  CallIndex render_pass = kNoCall;
  std::uint32_t subpass = 0;  ///< The call that starts a subpass has its number.
  /// Of its place and its counts. Some of its packets can be exact where this is not: see PacketRun.
  Evidence evidence = Evidence::Inferred;
  bool has_gang_work = false;                   ///< It wrote a draw or dispatch for another engine of a gang.
  std::uint8_t earlier_labels = 0;              ///< How many of Submit::earlier_labels are still open.
  Evidence host_evidence = Evidence::Inferred;  ///< Of the tie to `host`.
  const api::HostCall* host = nullptr;          ///< The OpenCL call that it is, or that caused it.

  /// The call of a higher API that caused it, or null.
  const api::HostCall* parent() const { return host != nullptr && host->id != id ? host : nullptr; }
};

/// One run of a command buffer.
struct MappedCommandBuffer {
  const api::CommandBuffer* recorded = nullptr;
  const api::Submit::Primary* primary = nullptr;  ///< Itself, or the primary that it runs in.
  CallIndex executed_by = kNoCall;                ///< For a secondary, the call that executes it.
  CallIndex first_call = 0;                       ///< The range includes the calls of its secondaries.
  CallIndex end_call = 0;
  /// For a primary, the labels of earlier submissions that are open as it starts, outermost first.
  std::span<const std::string_view> earlier_labels;
};

/// Whether a mapping has PacketRun::cause, which takes longer to find than all the rest.
enum class Causes : std::uint8_t { Linked, LeftOut };

/// The calls and packets of one submission, joined. It keeps the contents alive, and copies share them.
class CallMapping {
 public:
  /// What each API works out in its own way.
  struct Lists {
    std::vector<MappedCall> calls;
    std::vector<MappedCommandBuffer> command_buffers;
    std::vector<PacketRun> runs;
  };

  /// Has no calls.
  CallMapping() = default;
  /// Costs nothing without API calls, and else a walk or two. Throws Error as a walk does.
  CallMapping(const Session& session, std::size_t submission);
  CallMapping(const Session& session, std::size_t submission, std::shared_ptr<const Contents> contents,
              Causes causes = Causes::Linked);

  /// False if the submission has no API calls. Every packet is then Unknown.
  explicit operator bool() const { return contents_ != nullptr; }

  /// In execution order, so `first_packet` never falls. The calls of a secondary follow the one that
  /// executes it. Those that wrote nothing are included, as are those that begin and end a command buffer.
  std::span<const MappedCall> calls() const { return lists_.calls; }
  /// In the order in which they begin.
  std::span<const MappedCommandBuffer> command_buffers() const { return lists_.command_buffers; }
  /// In order. Together they cover every packet.
  std::span<const PacketRun> runs() const { return lists_.runs; }

  /// The run that holds a packet, by binary search.
  const PacketRun& run_at(std::uint64_t packet) const;
  /// The call that wrote a packet, or null. How sure that is is `run_at(packet).evidence`.
  const MappedCall* writer_of(std::uint64_t packet) const { return call(run_at(packet).call); }
  /// Null for kNoCall.
  const MappedCall* call(CallIndex index) const { return index == kNoCall ? nullptr : &lists_.calls[index]; }
  /// Null if the call is in another submission, which api::Recording::submission_of() names.
  const MappedCall* find(api::CallId id) const;
  /// As find(), but a host call with calls below it gives the chief of them: its dispatch, if it has one.
  const MappedCall* find_or_child(api::CallId id) const;
  /// The innermost debug label around a call, even if an earlier submission began it. It is the user's.
  std::optional<std::string_view> label_of(const MappedCall& call) const;

 private:
  std::shared_ptr<const Contents> contents_;
  Lists lists_;
};

}  // namespace pm4
