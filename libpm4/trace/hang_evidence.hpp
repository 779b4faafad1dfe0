#pragma once

// What an input says about a hang, as it says it. Conclusions are drawn in analysis/hang.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/device_loss.hpp"
#include "trace/trace.hpp"

namespace pm4 {

/// Whether a fence has signalled, given the last one that did. The counters wrap at 32 bits.
constexpr bool has_signaled(std::uint32_t fence, std::uint32_t last_signaled) {
  return static_cast<std::int32_t>(fence - last_signaled) <= 0;
}

/// The engine behind one of the kernel's ring names, such as "comp_1.0.1". Empty if it is not known.
std::optional<Engine> engine_of_ring(std::string_view name);
/// Whether two names mean one hardware ring. GFX9's "gfx_low" and "gfx_high" are copied into "gfx".
bool is_same_ring(std::string_view a, std::string_view b);

struct Process {
  std::string name;  ///< The kernel cuts names to 15 characters. Empty if unknown.
  std::optional<std::uint32_t> pid;
  std::string thread;
  std::optional<std::uint32_t> tid;
};

/// The pointers of a ring. Its jobs are the submissions that have this ring's name.
struct RingState {
  enum class Taken : std::uint8_t { Unknown, AtTimeout, AfterRecovery };

  std::string name;  ///< Empty if the input does not name it.
  Dwords size;       ///< 0 if unknown.
  /// In dwords as the input gives them, which may be without the ring's mask applied.
  std::optional<std::uint64_t> rptr;
  std::optional<std::uint64_t> wptr;
  Taken taken = Taken::Unknown;
  bool is_torn = false;  ///< The pointers moved while the ring was read.
};

/// One ring's counters in amdgpu_fence_info.
struct FenceState {
  std::string ring;
  std::uint32_t signaled = 0;
  std::uint32_t emitted = 0;
};

/// The kernel gave up waiting for a job.
struct Timeout {
  enum class Recovery : std::uint8_t { Unknown, Soft, RingReset, GpuReset, Failed };

  std::string ring;
  std::optional<std::uint32_t> signaled;
  std::optional<std::uint32_t> emitted;
  Process process;
  std::optional<Vmid> vmid;
  std::optional<std::uint32_t> pasid;
  Recovery recovery = Recovery::Unknown;
  std::optional<double> uptime;  ///< In seconds.
};

struct PageFault {
  /// The generations whose driver words a fault as the input does.
  enum class Form : std::uint8_t { Unknown, BeforeGfx9, Gfx9, FromGfx9, FromGfx10 };

  std::optional<Address> page;
  std::optional<std::uint32_t> status;  ///< VM_L2_PROTECTION_FAULT_STATUS, or its like before GFX9.
  std::string hub;                      ///< "gfxhub", "mmhub"; empty if unknown.
  std::string client;                   ///< As the input names it: "SQC (data)".
  std::optional<bool> is_write;
  std::optional<Vmid> vmid;
  std::optional<std::uint32_t> pasid;
  Process process;
  /// It is the last fault that the device had, however long ago, as in a devcoredump.
  bool is_cached = false;
  Form form = Form::Unknown;
  /// Fields of the status, for a log that has them without it.
  std::optional<std::uint32_t> client_id;
  std::optional<std::uint32_t> permission_faults;
  std::optional<bool> is_retry;
  std::string die;           ///< Of an MI300: "AID0.XCD1".
  bool is_of_rocm = false;   ///< Its runtime reported the fault.
  bool lacks_start = false;  ///< The log has only its later lines.
};

/// What an error message means. report/hang/sentences.hpp words each, in this order.
enum class Trouble : std::uint8_t {
  // Something on the GPU stopped or went wrong.
  MesTimeout,
  Preemption,
  QueueReset,
  WaveError,
  IllegalInstruction,
  MemoryViolation,
  RingTest,
  KiqTimeout,
  TlbFlush,
  BlockHung,
  FirmwareTimeout,
  OffTheBus,
  Uncorrectable,
  JobTimeout,
  GuiltyContext,
  InnocentContext,
  LostContext,
  RuntimeHang,
  QueueAborted,
  BadCommand,
  PageFault,
  // These happen without a hang too.
  Eviction,
  FenceWait,
  LostInterrupt,
  Display,
  OutOfMemory,
  Rejected,
  BlockFailed,
  Iommu,
  Unknown,
};

enum class RecoveryStep : std::uint8_t {
  RingResetBegun,
  RingReset,
  RingResetFailed,
  Begun,
  Method,
  Resuming,
  Done,
  Failed,
  VramLost,
  Disabled,
  Skipped,
  Recovered,  ///< By a reset of either kind.
  Dumped,     ///< The state, before a reset or the message of a timeout.
};

/// A GPU that a log introduces.
struct LoggedGpu {
  std::string device;  ///< The PCI address, where the line has it.
  Gpu gpu;
};

/// A message of the kernel, or of a driver in the program, that bears on a hang.
struct LogEvent {
  enum class Kind : std::uint8_t {
    Timeout,     ///< See `index`.
    PageFault,   ///< Likewise.
    BadCommand,  ///< The command processor met an illegal opcode, register or instruction.
    IommuFault,
    ResetBegin,
    ResetEnd,
    Boot,          ///< What follows is another run of the machine.
    Recovery,      ///< A step that neither begins nor ends a reset.
    Error,         ///< See `trouble`.
    ProgramFault,  ///< A page fault that the program's driver printed. See `index`.
  };
  enum class Speaker : std::uint8_t { Amdgpu, Kfd, Radeon, Radv, Gallium, Rocm, Program };

  Kind kind = Kind::Timeout;
  std::size_t index = 0;  ///< Into HangEvidence::timeouts or ::faults.
  std::size_t line = 0;
  std::optional<double> seconds;  ///< On the log's own clock, so only differences mean anything.
  std::string device;             ///< The PCI address, where the line has it.
  std::string text;               ///< The message, without its prefixes.
  Speaker speaker = Speaker::Amdgpu;
  Trouble trouble = Trouble::Unknown;
  std::optional<RecoveryStep> step;
  std::string detail;  ///< Of a step: the ring, the method, or the number of what asked for the reset.

  bool is_from_kernel() const { return speaker <= Speaker::Radeon; }
};

/// Registers as they were read at the timeout.
struct RegisterDump {
  struct Value {
    std::string name;  ///< Without "mm" or "reg". A name may repeat.
    std::uint32_t value = 0;
  };

  std::string ring;  ///< The ring of the queue that they belong to; empty for the global ones.
  std::vector<Value> values;

  /// The first value of that name.
  std::optional<std::uint32_t> find(std::string_view name) const;
};

/// A shader wave, as umr or Mesa lists it. Whatever is empty is not known.
struct Wave {
  Address pc;
  RegisterDump registers;                    ///< Some of SQ_WAVE_*. Mesa's own listing has none.
  std::optional<std::uint32_t> dword_at_pc;  ///< Of its code.
  std::optional<Address> listed_from;        ///< Where the listing of its code starts.
  std::string instruction;                   ///< At the PC.
  std::string previous_instruction;
  std::string shader;  ///< The driver's name for it: "Pixel Shader".
  std::string pipeline_hash;
};

/// An IB that the input names as part of the job that timed out. Its dwords are in the trace.
struct JobIb {
  Address va;
  Dwords size;

  friend constexpr bool operator==(const JobIb&, const JobIb&) = default;
};

/// How far Mesa's trace points (a NOP that holds 0xcafeNNNN) got in a submission.
struct TraceProgress {
  std::size_t submission = 0;
  std::uint32_t last_reached = 0;  ///< 0 if none was.
  /// RADV counts the trace points of a secondary command buffer apart.
  std::optional<std::uint32_t> last_reached_secondary;
};

/// The API calls that a driver's dump names before a packet. They cover all up to the next such note.
struct CommandNote {
  std::size_t submission = 0;
  std::size_t root = 0;       ///< Index into Contents::roots.
  std::optional<Address> ib;  ///< Set if the packet is not in the root itself, but in an IB that it reaches.
  Dwords offset;              ///< Of the packet, in that root or IB.
  std::string names;          ///< "CmdBindPipeline -> CmdDraw".
};

/// A range of GPU addresses that the driver reported. Records are oldest first.
struct BufferRecord {
  Address va;
  Bytes size;
  bool is_freed = false;    ///< This record is of its destruction or unbinding.
  std::string description;  ///< "VK_OBJECT_TYPE_BUFFER 0x55db2ffa5050"; empty for a plain buffer object.
};

struct HangEvidence {
  std::string kernel;  ///< Its release.
  std::vector<RingState> rings;
  std::vector<FenceState> fences;
  std::vector<Timeout> timeouts;
  std::vector<PageFault> faults;
  std::vector<LogEvent> log;  ///< In order. Empty unless the input has a log.
  std::vector<LoggedGpu> logged_gpus;
  std::vector<RegisterDump> registers;
  /// Registers that umr or Mesa read, at a time of its own. Those without a ring may be of any queue.
  std::vector<RegisterDump> readings;
  std::optional<std::vector<Wave>> waves;  ///< Set if the input lists them, even if there were none.
  bool is_written_at_hang = false;         ///< Nothing but a hang or a reset makes such an input.
  std::vector<JobIb> job_ibs;
  std::vector<TraceProgress> trace_progress;
  std::vector<CommandNote> commands;
  std::vector<BufferRecord> buffers;
  std::vector<DeviceLoss> losses;
  Process process;  ///< Whose driver wrote the report.
  bool is_vram_lost = false;
};

}  // namespace pm4
