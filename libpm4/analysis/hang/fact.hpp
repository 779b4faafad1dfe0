#pragma once

// One thing that the hang analysis found. report/hang/sentences.hpp has the sentence of each kind, and so the
// meaning of each argument.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "codec/effects/sync_effect.hpp"
#include "trace/hang_evidence.hpp"
#include "trace/packet_link.hpp"

namespace pm4::hang {

// clang-format off
enum class Kind : std::uint8_t {
  // Claims, in the order of the report.
  OnlyErrors, BlockedStream, Culprit, LostJob, RefusedJob,
  Gpu, LoggedGpu, RingTimedOut, RingsUnfinished, RingBehind, Process, Job, JobByCounters, LoneJob, CapturedJob,
  LastSubmission, Ib, ReadPointerInJob, ReadPointerAt, VmFlushPending, BeforeIbs, PastJob, FetchPosition,
  FetchInCall, BetweenTracePoints, StoppedAt, Suspect, NoSuspect, LastOpenWait, LastWork, Awaited, Writer, NoWriter, Call,
  NotedCall, BadCommand, Fault, FaultRetry, FaultWalk, LaterFault, ProgramFault, FaultVmid,
  InBuffer, InNoBuffer, MistakenBuffer, NullPage, AddressUse, NoAddressUse,
  FarPage, Error, MoreErrors, SoftRecovery, Recovery, VramLost,
  // What the hardware was doing.
  UnreadableRegisters, BusyBlocks, Holdup, Stall, SdmaStatus, DumpedHeader, ActiveQueues, QueueState, LastQueueIb,
  NoWaves, WavesAt, NotedShader, WaveShader, WaveWork, OtherWaves,
  // Caveats.
  SeveralDumps, OtherTimeout, SeveralTimeouts, FencesAfterRecovery, EmptyFault, CachedFault, FaultAfterReset,
  FaultOfOtherProcess, UnrelatedFault, IommuFault, OtherErrors,
  RegistersAfterRecovery, OtherQueueRegisters,
  RingAfterRecovery, TornRing, UnmaskedPointers, EqualPointers, ReadPointerElsewhere, AllSignalled,
  JobNotInRing, CaptureMismatch, ReusedIb, TracePointMissing, SplicedListing, ZeroIb, TraceMarkers, VirtualGpu,
  ReadingOfUnknownTime, OtherLatchedFault,
  // What to collect next.
  GetRing, GetKernelLog, GetFenceInfo, GetDevcoredump, GetCapture, GetIbs, GetRadvReport,
  GetGalliumReport, GetRocmLog, GetVideoLog, GetSystemLog, GetProgramOutput, RunCheck,
  RunValidation, RunState,
  // Parts of other facts.
  BlockName, Flag, WaveState, LatchedFault,
  Name, Scope, Tally, NextFence, DumpedIbs, JobInRegisters, OnlyJob, SameIbs, SameTracedPackets,
  IbRegisters, QueueIbRegisters, Engine, LoggedFault, LastFault, Client, Range, LossRecord, Misreading,
};
// clang-format on

/// The arguments that choose among cases.
enum class Scope : std::uint8_t { Job, TracedRange, UpToFetchPosition };
enum class IbReason : std::uint8_t { InRegisters, HoldsSuspect, Only, Largest };
enum class SuspectReason : std::uint8_t {
  FirstToFault,
  FirstInvalid,
  OnlyFailingWait,
  OnlyWork,
  OnlyWait,
  OnlyInvalid,
  OnlyCopy,
  LastWaitInRing,
  LastWait,
  FirstBlocked,
  RunsWaves,
  FirstAfterFree
};
enum class VmidOwner : std::uint8_t { Kernel, Submissions, UserQueues, Process };
enum class Misreading : std::uint8_t { ShiftedLeft, ShiftedRight, UpperHalfLost };

/// A packet of one of the inputs.
struct Link {
  std::size_t input = 0;
  PacketId id;
};

/// An input, or a line of its kernel log.
struct Source {
  std::size_t input = 0;
  std::optional<std::size_t> line;
};

struct JobPacket : PacketLink {
  std::size_t input = 0;
  std::optional<Address> ib;
  bool is_in_ring = false;

  Link link() const { return {input, id}; }
};

struct Condition {
  Poll poll;
  Generation generation;
};

struct Fact;
/// The first type is for what is unknown or does not hold, and the second for what holds. A Link stands for
/// the API call that wrote the packet. A string may be users' text, unescaped.
using Argument = std::variant<std::monostate, std::true_type, std::uint64_t, Address, std::string, Process,
                              Source, JobPacket, Condition, Link, std::vector<Fact>>;

struct Fact {
  Kind kind = Kind::Name;
  std::vector<Argument> arguments;
  Evidence evidence = Evidence::Exact;
  std::optional<Link> packet;  ///< The one that it rests on.

  /// Claims of one rank keep the order in which they were made, so that a wave's shader follows it.
  Kind rank() const { return kind > Kind::WavesAt && kind <= Kind::WaveWork ? Kind::WavesAt : kind; }
  /// Whether `packet` stands for its whole submission.
  bool names_job() const { return kind >= Kind::Job && kind <= Kind::LastSubmission; }
};

}  // namespace pm4::hang
