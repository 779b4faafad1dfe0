#pragma once

// The sentence of each kind of fact.
//   {0}         the first argument; nothing for one that merely holds
//   {0:x}       a number in hex
//   {0:dword}   a number with its noun; {0:wait/waits} gives the plural
//   {0=a|b|c}   the case that a number selects
//   [a|b]       the first choice that has all its arguments, or nothing

#include <array>
#include <string_view>

#include "analysis/hang/fact.hpp"
#include "report/hang/hardware_cases.hpp"

namespace pm4::hang {

struct Sentence {
  Kind kind;
  std::string_view label;
  std::string_view text;
  std::string_view basis;
};

inline constexpr std::array kSentences = std::to_array<Sentence>({
    {Kind::OnlyErrors, "Finding",
     "the GPU's driver logged [{1}errors|a reset], but not a timeout or a page fault, which would say what "
     "the "
     "GPU was running",
     "{0}"},
    {Kind::BlockedStream, "Finding",
     "the queue hangs at {0}, unless something outside these packets ends that wait",
     "the packets in {1} leave it no way to pass"},
    {Kind::Culprit, "Cause", "{0} made a page fault, and the job of {1} timed out behind it",
     "the fault at {2} comes just before the timeout, on the same GPU"},
    {Kind::LostJob, "Finding",
     "{0} job {2} of context {1} [{3}faulted|hung] on the virtual device[{4}, as the program "
     "ended|, which reset it][; {5:later job} did not finish either]",
     "{6}"},
    {Kind::RefusedJob, "Finding",
     "the kernel refused submission {0} for a handle that no longer exists, and drivers then report a lost "
     "device",
     "{1}"},
    {Kind::Gpu, "GPU", "{0}[{1} ({2})][, under Linux {3}]", "{4}"},
    {Kind::LoggedGpu, "GPU",
     "[{0}[{1} ({2})]|the one][ at PCI address {3}][{4}, driven by radeon][, of {5} in the log]", "{6}"},
    {Kind::RingTimedOut, "Ring",
     "{0} timed out[, with fence {1} signalled and {2} emitted][{3}; this ring runs neither PM4 nor SDMA]",
     "{4}"},
    {Kind::RingsUnfinished, "Ring", "{0} have unfinished jobs", "{1}"},
    {Kind::RingBehind, "Ring", "[{0}|a ring] is behind, with fence {1} signalled and {2} emitted",
     "{3}; a ring that is merely busy looks the same"},
    {Kind::Process, "Process", "{0}[{2} made the fault]", "{1}"},
    {Kind::Job, "Job",
     "[seq {0}|the one that timed out][, in VMID {1}], with {2:IB}[, at dword {3:x} of the ring]", "{4}"},
    {Kind::JobByCounters, "Job", "seq {0}[, or {1} if the first is the fence of its VM flush]", "{2}"},
    {Kind::LoneJob, "Job", "taken to be the packets in {0}", "no other input has any"},
    {Kind::CapturedJob, "Capture", "the job is submission {0} of {1}", "{2}"},
    {Kind::LastSubmission, "Capture",
     "the last {0} submission in {1} is {2}. A job that hung is that one or an earlier one",
     "a capture has the process's own sequence numbers, and not the ring's"},
    {Kind::Ib, "IB", "{0}[, {1:dword}][{2}, which the job would have to chain to]",
     "{3=the {4}'s IB base register points into it|it holds the packet below|it is the job's only IB|it is "
     "the largest of the job's IBs; small ones are mostly preambles}"},
    {Kind::ReadPointerInJob, "Position",
     "the read pointer is in job {0}, with {1:job} behind it. That does not say which hung, if any: the "
     "pointer can lag, and fetching runs ahead",
     "rptr {2:x} in {3}"},
    {Kind::ReadPointerAt, "Position", "the read pointer is at {0}",
     "dword {1:x}, [in {2}; the engine writes that pointer back only now and then|from the engine's "
     "registers]"},
    {Kind::VmFlushPending, "Position",
     "fence {0} of the job's VM flush has not signalled, so its IBs may never have begun", "{1}"},
    {Kind::BeforeIbs, "Position", "in the kernel's own packets, before the job's first IB",
     "the read pointer {0:x} in the registers"},
    {Kind::PastJob, "Position",
     "the {2} [{0}had fetched past this job, so what is stuck is work that it started|was not fetching from "
     "this job; most likely it had moved on, and work that the job started is stuck]",
     "the IB base {1} in the registers is another job's"},
    {Kind::FetchPosition, "Position",
     "[at or before dword {0} of that IB ({1}), where fetching stopped|all of that IB had been fetched]",
     "{2}; fetching runs ahead of execution"},
    {Kind::FetchInCall, "Position", "within a call, at or before dword {0} of IB {1}", "{2}"},
    {Kind::BetweenTracePoints, "Position",
     "between [trace point {0}|the start] and [trace point {1}|the end of the command buffer][, after point "
     "{2} of a secondary command buffer]",
     "[the last number that the GPU wrote is {0}, or {0:x} as \"Trace ID\" counts|the GPU wrote no trace "
     "point, as is also so if it never began the command buffer]"},
    {Kind::StoppedAt, "Packet",
     "[{0}|{1}[ at {2}]|the job] {3=waits[ on {4}][, which holds {5:x}]|waits for the counter between the "
     "constant and draw "
     "engines|waits for its valid bit|jumps back without end[; {4} holds {5:x}]|calls IBs too deeply|is not "
     "a packet that its queue can run|reads {4}, "
     "which is not mapped|writes to {4}, which is not mapped|writes to {4}, which is read-only|has an IB at "
     "{4}, which is not mapped}",
     "the virtual device stopped there, as {6} says"},
    {Kind::Suspect, "Packet", "{0}",
     "it is the {1=first packet {2} to access the faulting page|first packet {2} that is not valid|only wait "
     "{2} that the saved memory does not satisfy|only draw or dispatch {2}|only packet {2} that can block "
     "for ever|only packet {2} that is not valid|only packet {2} that does any work|last wait before the "
     "read pointer|last packet before the fetch position that can block for ever|first wait {2} that the "
     "packets themselves leave no way to pass|only draw or dispatch {2} with the shader in which the waves "
     "stand|first packet {2} to use a buffer that has been freed}"},
    {Kind::NoSuspect, "Packet",
     "unknown: [{0}|no draw, dispatch or open wait] {1}[{2}, and IBs that the inputs lack][{4}, and packets "
     "that the queue has taken and no longer shows]",
     "the packets in {3}"},
    {Kind::LastOpenWait, "Packet", "the last open wait is {0}",
     "no earlier packet of the job satisfies it, but something else may have"},
    {Kind::LastWork, "Packet", "the last work to be fetched is {0}",
     "many draws are in flight at once, so an earlier one may be the stuck one"},
    {Kind::Awaited, "Wait", "awaits {0}[, and the value is {1:x}]",
     "the packet's fields[, and the memory in {2}]"},
    {Kind::Writer, "Wait",
     "{0} writes [{1:x} ]there, [{2}before the wait|in submission {3}|but only after the wait]",
     "the packets in {4}"},
    {Kind::NoWriter, "Wait",
     "[{1}no value passes that comparison|{2}the job signals only later points of this timeline, so the wait "
     "is "
     "for earlier work|no packet of the job writes that address: it is up to the CPU, a shader or another "
     "queue]",
     "the packets that {0} has"},
    {Kind::Call, "Call", "{0}", "{1} says who wrote that packet ([{2}exact|inferred])"},
    {Kind::NotedCall, "Call", "{0}", "the driver's last note before the packet, in {1}"},
    {Kind::BadCommand, "Error", "the command processor reported: {0}", "{1}"},
    {Kind::Fault, "Fault",
     "[{0=read of|write to}|access to] [page {1}|a page whose address is not given][, which is not "
     "{2=mapped|readable|writable|executable}[, by {3}|, by client {7:x}]| by {3}| by client {7:x}][{8} of "
     "the multimedia hub][ on die {9}][: {4}]",
     "{5}[; status {6:x}][, which is of VMID {10}, and so may be that of another fault]"},
    {Kind::FaultRetry, "Fault",
     "[{0}a retry fault: the client tries again until the page is mapped, so it may stall|a no-retry fault: "
     "the access failed for good]",
     "{1}"},
    {Kind::FaultWalk, "Fault", "the walk of the page tables failed before it reached the page's own entry",
     "WALKER_ERROR {0} in the status"},
    {Kind::LaterFault, "Fault", "a later fault is at page {0}", "{1}"},
    {Kind::ProgramFault, "Fault", "the program's driver reported a fault at {0}", "{1}"},
    {Kind::FaultVmid, "VMID",
     "{0}, {1=the kernel's own address space, not that of a process|which the kernel lends to a process for "
     "the jobs that it submits, as with Vulkan, OpenGL and video|which belongs to a process with user-mode "
     "queues, as with ROCm|the address space of a process}[; PASID {2}]",
     "{1=VMID 0 is never lent|amdgpu keeps VMIDs 1 to 7 for its rings|the firmware's scheduler has the VMIDs "
     "from 8, and from 3 on an Instinct|only VMID 0 is the kernel's}"},
    {Kind::InBuffer, "Buffer", "the page [{1}was in {0}, which had been freed|is in {0}]", "{2}"},
    {Kind::InNoBuffer, "Buffer",
     "no known buffer was ever at that page[; it starts {0} bytes past the end of {1}][{2}; the flight "
     "recorder forgets buffers that were freed long before]",
     "{3} ranges in {4}"},
    {Kind::MistakenBuffer, "Buffer", "{0} falls in {1}",
     "{2}; an address may have been used in the wrong form"},
    {Kind::NullPage, "Address",
     "[a null pointer with an offset of {0} or a little more|a null pointer, or a descriptor that was never "
     "written]",
     "[{1}drivers map nothing that low|the page is 0]"},
    {Kind::AddressUse, "Address",
     "[the page starts {0} bytes after|{1} meets|the page is named by] {2} ({3}[, {4} bytes])[, and {5} "
     "more]",
     "{6}[, in submission {7} of {8}][; only the low {9} bits are known][{10}; user data need not be an "
     "address]"},
    {Kind::NoAddressUse, "Address",
     "no packet or register of the job names that page; shaders also take addresses from memory",
     "the packets that {0} has"},
    {Kind::FarPage, "Address",
     "the page is far from all that the job uses, but {0} is not. An image descriptor or a register value "
     "may have been taken for a plain address",
     "those hold addresses shifted right by 8 bits"},
    {Kind::Error, "Error",
     "[{4}during recovery, |{5}after the timeout, ][{0=MES, the firmware that schedules queues, did not "
     "carry out a request. A queue that will not stop does that, and so does a fault of the firmware|a "
     "compute queue could not be preempted. Its waves did not stop, or the firmware that schedules it is "
     "stuck|a user-mode queue hung or raised an exception|a shader wave raised an error|a shader wave met an "
     "illegal instruction|a shader wave made a memory violation|an engine failed the kernel's own test of "
     "its ring|KIQ, the kernel's queue for requests to the command processor, did not answer|a flush of the "
     "GPU's address translation did not finish|a block of the GPU is stuck|firmware outside the graphics "
     "engine did not answer, or refused a request|the GPU no longer answers on the PCI bus|the hardware "
     "found an error that it cannot correct|a job timed out|the program lost its context in a recovery, and "
     "the kernel blames that context|the program lost its context in a reset that the kernel does not blame "
     "on it|the program lost its context or device|the program's driver reported a hang or an exception of "
     "the GPU|the ROCm runtime stopped a queue for an error|the command processor met an illegal command|a "
     "page fault, in a form that pm4 cannot read|the queues of a compute process could not be stopped or "
     "restored|a wait for the GPU's work ran out|a fence signalled without its interrupt|the display engine "
     "reported an error|there was not enough memory|a submission was refused, and did not run|a block of the "
     "GPU did not start, stop or resume|the IOMMU refused an access of the GPU|the driver logged an error "
     "that pm4 cannot interpret}|and also]: \"{1}\"",
     "{2}[, the first of {3} like it]"},
    {Kind::MoreErrors, "Error", "and {0:more error line}", "from {1}"},
    {Kind::SoftRecovery, "Recovery", "the kernel killed the job's shader waves, and the ring ran on", "{0}"},
    {Kind::Recovery, "Recovery",
     "[{4}after a further timeout, ]{0=a reset of [ring {1}|the ring] began|[ring {1}|the ring] was "
     "reset|the reset of [ring {1}|the ring] failed|a reset of the whole GPU began[, {2=for a reason that "
     "the kernel does not give|for a job that timed out|for a hardware error (RAS)|because MES "
     "failed|because the scheduler of compute queues hung|at a user's request|for a user-mode queue that "
     "hung}]|the kind of reset was {1}[{5}; the driver also resets the GPU to suspend or load]|the hardware "
     "was reset, and the log does not say whether the driver resumed|the whole GPU was reset|the reset "
     "failed|the contents of VRAM were lost, and with them every program's context|none, since recovery is "
     "disabled: the GPU stays as it is|the job had finished by then, so the hardware was not reset|the "
     "kernel reports that the GPU works again|the driver dumped the GPU's state, which it does for a timeout "
     "or a reset}",
     "{3}"},
    {Kind::VramLost, "Recovery", "the contents of VRAM were lost", "{0}"},

    {Kind::UnreadableRegisters, "Hardware", "the graphics block had no power, or the GPU was off the bus",
     "GRBM_STATUS reads as all ones in {0}"},
    {Kind::BusyBlocks, "Hardware", "[busy: {0}|the graphics and compute blocks were idle]",
     "GRBM_STATUS {1:x}[ and GRBM_STATUS2 {2:x}] in {3}"},
    {Kind::Holdup, "Hardware", kHoldupCases,
     "those bits, which are of one moment and of all queues together"},
    {Kind::Stall, "Hardware", kStallCases, "{1} in {2}"},
    {Kind::SdmaStatus, "Hardware", "the SDMA engine was {0=busy|idle}[{1}, inside an IB]",
     "SDMA0_STATUS_REG {2:x} in {3}"},
    {Kind::DumpedHeader, "Header",
     "the {0=micro engine (ME)|prefetch parser (PFP)|compute engine (MEC)|command processor} last took up "
     "[{1}|{2}|the unknown "
     "header "
     "{3:x}][; before it, newest first, {4}]",
     "{5} {3:x} in {6}[{7}; the queues of a pipe share it]"},
    {Kind::ActiveQueues, "Queue", "of {0:active compute queue}, {1} had unread packets or a request to leave",
     "{2}"},
    {Kind::QueueState, "Queue",
     "[{0}|the queue][ (VMID {6})] [{1}was not active|had {2:dword} of its ring left to read|{3}had read all "
     "of its "
     "ring|was active][{4}; it had been asked to give up the hardware, and had not yet]",
     "its HQD registers in {5}"},
    {Kind::LastQueueIb, "Queue", "its last IB was {0}[, read up to dword {1}][{2}; it was in no IB any more]",
     "CP_HQD_IB_BASE_ADDR, CP_HQD_IB_RPTR and CP_HQD_IB_CONTROL in {3}"},
    {Kind::NoWaves, "Waves", "none was found", "{0}; a reset ends them all"},
    {Kind::WavesAt, "Waves", "{0:wave} at {1}[ in VMID {2}][: `{3}`][, just past `{4}`][, with {5}]", "{6}"},
    {Kind::NotedShader, "Waves", "that is byte {0} of the {1}[ of the pipeline with hash {2}]",
     "the driver's annotated disassembly"},
    {Kind::WaveShader, "Waves", "that is byte {0} of the {1} shader at {2}[, of pipeline {3:x}][ \"{4}\"]",
     "the shaders that {5} binds"},
    {Kind::WaveWork, "Waves", "[{1} draws or dispatches run it, the last being|it is run by] {0}[: {2}]",
     "the packets in {3}"},
    {Kind::OtherWaves, "Waves", "{0:more wave} at {1:other place}, from {2} to {3}", "{4}"},

    {Kind::SeveralDumps, "several-dumps",
     "{0} and {1} each record a timeout. This report is about the first; give the other in a run of its "
     "own."},
    {Kind::OtherTimeout, "other-timeout",
     "No timeout in the kernel log fits the ring, process and fences of {0}. The log is about another hang, "
     "and was not used."},
    {Kind::SeveralTimeouts, "several-timeouts",
     "The kernel log has {0} timeouts. This report is about the one at {1}; those that follow a hang closely "
     "are often its victims."},
    {Kind::FencesAfterRecovery, "fences-after-recovery",
     "{0} [was not read during the hang: it shows fence {1} as signalled on {2}. A reset marks the hung job "
     "as finished|shows no unfinished job on the rings that it lists. Either nothing hung, or it was read "
     "after a reset]."},
    {Kind::EmptyFault, "empty-fault",
     "[{1}\"Page fault observed\" in {0} is no sign of a fault: every devcoredump prints it. [{2}Address 0 "
     "with status 0 means that there was none|The address and status that would tell are cut off]|{0} gives "
     "address 0 with status 0, which means no fault]."},
    {Kind::CachedFault, "cached-fault",
     "The fault at {0} in {1} is merely the last that the GPU had. [It was in VMID {2}, and the job ran in "
     "VMID {3}|{4}The kernel log shows that it is not the job's|The kernel log has the first fault, which "
     "matters more]."},
    {Kind::FaultAfterReset, "fault-after-reset",
     "The [{4}IOMMU fault at {0}|fault[ at {1}] ({0})] was logged after the reset began. A reset causes "
     "faults of "
     "its own, so do not take it for the cause."},
    {Kind::FaultOfOtherProcess, "fault-of-other-process",
     "The fault[ at {1}] ({0}) is in the address space of {2}, not that of the job that timed out. If it "
     "stalled the GPU, that job is only its victim."},
    {Kind::UnrelatedFault, "unrelated-fault",
     "The fault[ at {1}] ({0}) is [from another GPU, at {3}|from long before the hang, or from after it]."},
    {Kind::IommuFault, "iommu-fault",
     "The IOMMU fault at {0} gives a bus address, which no packet or buffer range holds."},
    {Kind::OtherErrors, "other-errors",
     "The log has {0:GPU error line} from another time or GPU. The last is at {1}: \"{2}\""},
    {Kind::RegistersAfterRecovery, "registers-after-recovery",
     "The registers in {0} were read after the GPU had recovered, and were not used."},
    {Kind::OtherQueueRegisters, "other-queue-registers",
     "CP_IB1_BASE ({0}) and CP_RB_RPTR in {1} are the first graphics queue's. They say nothing of {2}."},
    {Kind::RingAfterRecovery, "ring-after-recovery",
     "The ring and its pointers in {0} were [{1}read after recovery, as Linux does before 7.1|probably read "
     "after the recovery that the kernel log shows]. A reset clears or rewrites the ring, so a job there "
     "counts only if its fence or the registers identify it."},
    {Kind::TornRing, "torn-ring",
     "The ring in {0} was being written while it was read, so its newest and oldest jobs may be incomplete."},
    {Kind::UnmaskedPointers, "unmasked-pointers",
     "Rptr {0:x} and Wptr {1:x} in {2} count dwords and are not masked, while its rows count bytes. They "
     "point at rows {3:x} and {4:x}."},
    {Kind::EqualPointers, "equal-pointers",
     "The read and write pointers in {0} are equal. So all was fetched; only fences say what finished."},
    {Kind::ReadPointerElsewhere, "read-pointer-elsewhere",
     "The read pointer {0:x} in {1} is in job {2}, which [{3}has finished: the {4} writes that pointer back "
     "only now and then|is only queued behind: fetching runs ahead of execution]."},
    {Kind::AllSignalled, "all-signalled",
     "Every fence had signalled when {0} was logged, so the job did finish. It was slow, or its interrupt "
     "was lost."},
    {Kind::JobNotInRing, "job-not-in-ring",
     "{0} has jobs {1} to {2}, and none that follows fence {3} ({4}) as the hung one does. It is another "
     "ring, or was read at another time."},
    {Kind::CaptureMismatch, "capture-mismatch",
     "[{1}No submission in {0} has the process, the IBs and the number of the hung job. It is from another "
     "run, [{2}ends too early, or the flight recorder has dropped the job|or ends too early], and was not "
     "used for the job|None of the last submissions in {0} has the packets that follow trace point {3}. It "
     "is from another run, and was not used for the job|{0} has no submission of the hung process to that "
     "kind of ring]."},
    {Kind::ReusedIb, "reused-ib",
     "{0} submissions in {1}, from {2} to {3}, have IBs of the job's addresses and sizes, but different "
     "contents. Nothing says which one hung, so none was used."},
    {Kind::TracePointMissing, "trace-point-missing",
     "Trace point {0} was the last reached, but {1} does not have it. The listing is cut short, or is of "
     "another command buffer."},
    {Kind::SplicedListing, "spliced-listing",
     "The trace points in {0} skip numbers, so part of it was cut out. Offsets after the cut are not the "
     "IB's, and the calls named before it do not reach across."},
    {Kind::ZeroIb, "zero-ib",
     "In {0}, [IB {1} is|{2} IBs of the job are] all zeros. A dump copies an IB late, when its buffer may be "
     "freed, cleared or out of reach, so this does not show that the GPU ran zeros."},
    {Kind::TraceMarkers, "trace-markers",
     "Each NOP with 0xcafe, the WRITE_DATA before it and the wait for idle after every draw are the driver's "
     "hang tracing. The program did not ask for them, and they do not cause the hang."},
    {Kind::VirtualGpu, "virtual-gpu", "{0} is from a virtual GPU, not from the one that hung."},
    {Kind::ReadingOfUnknownTime, "reading-of-unknown-time",
     "The GPU recovered, and nothing says whether the registers in {0} were read before that. They were not "
     "used "
     "for the position."},
    {Kind::OtherLatchedFault, "latched-fault",
     "The fault status register in {1} holds a fault ({0:x}), but of VMID {2}, and the job ran in VMID {3}. "
     "If it "
     "stalled the GPU, that job is only its victim."},

    {Kind::GetRing, "", "The ring itself, with a tool that reads its language: `sudo umr -RS {0}`."},
    {Kind::GetKernelLog, "",
     "The kernel log[{0} with the timeout], for the fence numbers and the first fault: `journalctl -k -b > "
     "kernel.log`, with `-b -1` after a reboot."},
    {Kind::GetFenceInfo, "",
     "amdgpu_fence_info from debugfs, read during the hang, which says what job of the ring is unfinished."},
    {Kind::GetDevcoredump, "",
     "A whole devcoredump and the rings, for the job and the position in it: leave `sudo pm4 capture "
     "--watch` running, and make it hang again."},
    {Kind::GetCapture, "",
     "A capture of a run that hangs, for the IBs, the buffers and the Vulkan calls: `pm4 capture -o "
     "run.pm4cap -- PROGRAM`. Give it with the dump of that same run."},
    {Kind::GetIbs, "",
     "The IBs from the hung GPU itself: [{0}since recovery is off,|boot with `amdgpu.gpu_recovery=0`, and] "
     "during the hang run `sudo pm4 capture --ring all` over SSH."},
    {Kind::GetRadvReport, "",
     "On RADV, a run with `RADV_DEBUG=hang`, which narrows a hang to one draw or dispatch. Give the "
     "radv_dumps_* folder that it leaves in your home folder."},
    {Kind::GetGalliumReport, "",
     "On Mesa's OpenGL driver, a run with `GALLIUM_DDEBUG=1000`, which writes the draw that hangs to "
     "~/ddebug_dumps[{0}, and one with `AMD_DEBUG=check_vm` for the draw that faults]."},
    {Kind::GetRocmLog, "",
     "For a ROCm program, a run with `AMD_SERIALIZE_KERNEL=3 AMD_LOG_LEVEL=3`, whose last kernel is the one "
     "that failed. Under `rocgdb`, the run stops at the instruction."},
    {Kind::GetVideoLog, "",
     "The clip, and a run with `LIBVA_TRACE=va.log` if the program uses VA-API. A run with hardware video "
     "turned off shows whether the video engine is the cause."},
    {Kind::GetSystemLog, "",
     "The whole kernel log from boot, with the versions of the kernel and the firmware[{0}, and the "
     "devcoredump in /sys/class/drm/card*/device/devcoredump]. Nothing here points to a program's commands."},
    {Kind::GetProgramOutput, "",
     "What the program printed on standard error, which says what driver it uses and whether that saw the "
     "fault. The kernel log from boot, or `--gpu`, adds the chip, on which the client and the owner of the "
     "VMID depend."},
    {Kind::RunCheck, "",
     "`pm4 check` on the IB or capture, which finds packets and registers that the queue refuses."},
    {Kind::RunValidation, "",
     "A run under the Vulkan validation layer with GPU-assisted validation, which finds bad descriptors and "
     "addresses in shaders."},
    {Kind::RunState, "",
     "[{0}`pm4 state` and `pm4 shaders`, for the registers and code in use there|`pm4 check`, for mistakes "
     "in the packets]."},

    {Kind::BlockName, "", kBlockCases},
    {Kind::Flag, "", "{0}.{1}"},
    {Kind::WaveState, "", kWaveStateCases},
    {Kind::LatchedFault, "", "{0} in {1} still holds it, without the page[{2}; its VMID is the job's]"},
    {Kind::Name, "", "{0}"},
    {Kind::Scope, "", "{0=in the job|in that range|up to there}"},
    {Kind::Tally, "",
     "{0={1:draw or dispatch/draws or dispatches}|{1:copy or fill/copies or fills}|{1:open wait}|{1:invalid "
     "packet}}"},
    {Kind::NextFence, "",
     "fence {0} is the last that signalled ({1})[, and this job is next in {2}][{3}, which does not name its "
     "ring]"},
    {Kind::DumpedIbs, "",
     "{0} names the IBs of the job that timed out[{2}; {1} jobs have them, and the read pointer is in this "
     "one|; {1} jobs on the ring have them]"},
    {Kind::JobInRegisters, "",
     "the registers put the {0} in this job; it fetches ahead, so the one that hung may be earlier"},
    {Kind::OnlyJob, "", "it is the only job in {0}"},
    {Kind::SameIbs, "",
     "it has the same IB addresses and sizes[, and the job's user fence {0} is its number][{1}; the pid is "
     "the same][{2}; but the pid differs, as in a container or another run][; it is the last of {3} with the "
     "same dwords]"},
    {Kind::SameTracedPackets, "", "it is the last with the same packets after trace point {0}"},
    {Kind::IbRegisters, "", "{0}_BASE, and {0}_CMD_BUFSZ {1:x} less {0}_BUFSZ {2:x}"},
    {Kind::QueueIbRegisters, "", "[{1}_IB_BASE, and {1}|CP_HQD_IB_BASE_ADDR, and CP_HQD]_IB_RPTR {0:x}"},
    {Kind::Engine, "", "[{0}SDMA engine|command processor]"},
    {Kind::LoggedFault, "",
     "{0}[, the first of {1} faults][; nothing ties this log to {2}][; it is on the multimedia hub, which "
     "{3} does not use]"},
    {Kind::LastFault, "",
     "{0} has the GPU's last fault, which may be older than the hang[{1}; its VMID is the job's]"},
    {Kind::Client, "",
     "{0=the command processor's fetcher|the compute command processor|the graphics command processor|the "
     "run-list controller|a shader, for an image or buffer|a shader, for its code|a shader, for a descriptor "
     "or constant|a colour or depth block|a colour block|a depth block|the first copy engine|the second copy "
     "engine|a copy engine|"
     "the geometry engine, which fetches indices|the shader sequencer's shared block, as for a thread "
     "trace|the primitive assembler|the cache controller, for a flush or an invalidation|the video "
     "engine|the video engine's JPEG block|the video processing engine|the display engine|the security "
     "processor|the power controller|a firmware processor|the CPU's path into video memory|the interrupt "
     "handler|the address translation itself|the camera's image processor|a debug unit|the L2 cache, mostly "
     "for a shader}"},
    {Kind::Range, "",
     "[{0}|[{1}read-only ]buffer {2}[ (unmapped before submission {3})]|a buffer], at {4} to {5:x}[, with "
     "{6} there]"},
    {Kind::LossRecord, "", "the virtual device names it"},
    {Kind::Misreading, "",
     "the page {0=shifted left by 8 bits|shifted right by 8 bits|with its upper half restored} ({1})"},
});

static_assert(
    [] {
      std::size_t index = 0;
      for (const Sentence& sentence : kSentences) {
        if (sentence.kind != static_cast<Kind>(index++)) return false;
      }
      return kSentences.back().kind == Kind::Misreading;
    }(),
    "one sentence for each kind, in order");

}  // namespace pm4::hang
