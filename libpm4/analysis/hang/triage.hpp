#pragma once

// The state that the steps of the hang analysis share, and the steps in their order.

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "analysis/hang/report.hpp"
#include "cp/processor.hpp"
#include "trace/fence.hpp"

namespace pm4::hang {

inline constexpr Bytes kPageSize{4096};

constexpr Evidence weaker(Evidence a, Evidence b) { return a == Evidence::Exact ? b : a; }

struct Input {
  std::size_t index;  ///< In the caller's list.
  const std::string& name;
  const Session& session;
  const HangEvidence& evidence;  ///< Empty if the trace has none.
  Range submissions;
};

template <class T>
Argument argument_of(const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? Argument{std::true_type{}} : Argument{};
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<std::uint64_t>(value);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::empty(value) ? Argument{} : std::string{value};
  } else if constexpr (requires { *value; }) {
    return value ? argument_of(*value) : Argument{};
  } else if constexpr (std::is_same_v<T, Dwords> || std::is_same_v<T, Bytes>) {
    return std::uint64_t{value.count};
  } else if constexpr (std::is_same_v<T, Input>) {
    return Source{value.index};
  } else if constexpr (std::is_same_v<T, Fact>) {
    return std::vector{value};
  } else {
    return value;
  }
}

/// It rests on the packet among its arguments, if there is one.
Fact fact(Kind kind, const auto&... arguments) {
  Fact made{kind, {argument_of(arguments)...}};
  for (const Argument& argument : made.arguments) {
    if (const auto* packet = std::get_if<JobPacket>(&argument)) made.packet = packet->link();
  }
  return made;
}

/// The value, for an argument that is only given if the condition holds.
template <class T>
std::optional<T> only_if(bool condition, const T& value) {
  return condition ? std::optional{value} : std::nullopt;
}

struct SubmissionRef {
  const Input* input = nullptr;
  std::size_t index = 0;

  const Submission& submission() const { return input->session.trace().submissions()[index]; }
  const Device& device() const { return input->session.trace().device_of(index); }
  Walker walk() const { return Walker{input->session, index}; }
  Link link(std::uint64_t packet) const { return {input->index, {index, packet}}; }
  JobPacket packet(const Step& step) const {
    const bool is_in_ring = step.ib->kind() == Root::Kind::Ring;
    return {PacketLink::of(step), input->index, is_in_ring ? std::nullopt : step.ib->va, is_in_ring};
  }
  /// Calls visit(step, effects) for each step.
  void run(Processor& cp, auto&& visit) const {
    Walker walker = walk();
    cp.begin_submission(index, walker.contents());
    while (const Step* step = walker.next()) visit(*step, cp.visit(*step));
  }
};

/// What a job shows without its IBs being read.
struct Job : JobFrame {
  SubmissionRef ref;
  /// The rest is for a job of a ring.
  bool is_in_ring = false;
  Dwords start;
  Dwords size;
  Dwords ring_size;

  /// How far a ring pointer, masked or not, lies past the start of a job that is in a ring.
  Dwords offset_of(std::uint64_t pointer) const {
    return Dwords{(pointer % ring_size.count + ring_size.count - start.count) % ring_size.count};
  }
  bool holds(std::uint64_t pointer) const { return ring_size.count != 0 && offset_of(pointer) < size; }
};

Job outline(SubmissionRef ref);

struct Counters {
  std::uint32_t signaled = 0;
  std::uint32_t emitted = 0;
  Source source;
};

/// A place in an IB that the registers of the command processor or the SDMA engine give.
struct FetchPosition {
  Address base;
  std::optional<Dwords> size;
  Dwords fetched;
  Fact basis;
};

struct CpState {
  std::optional<std::uint32_t> rptr;
  std::optional<FetchPosition> ib1;
  std::optional<FetchPosition> ib2;  ///< Only while a call is being fetched.
};

struct Fault {
  enum class Client : std::uint8_t { Unknown, CommandProcessor, Shader, Sdma, Video, Other };

  Address page;
  Client client = Client::Unknown;
  Evidence evidence = Evidence::Exact;
  bool is_of_user = false;    ///< Its VMID is known, and is not 0.
  bool is_of_kernel = false;  ///< Its VMID is 0.

  /// The kernel's own packets and IBs use VMID 0, where the same address is other memory.
  bool shares_memory_with(const Step& step, const AddressUse& use) const {
    const Ib& ib = *step.ib;
    if (ib.kind() == Root::Kind::Ring) return use.access == spec::Access::Execute;
    return use.access != spec::Access::None &&
           !(is_of_user && ib.root->kind == Root::Kind::Ring && ib.vmid == 0);
  }
};

/// Whose work went wrong, which decides what to collect next.
enum class Workload : std::uint8_t { Unknown, Submissions, Rocm, Video, Kernel };

struct Triage {
  std::vector<Input> inputs;  ///< In an order of their own.
  HangReport report;

  /// The devcoredump or driver's report that the triage is about.
  const Input* dump = nullptr;
  bool is_dump_from_timeout = false;
  /// The kernel log that has the timeout, and its event there.
  const Input* log = nullptr;
  std::size_t log_event = 0;
  std::optional<Timeout> timeout;
  std::string ring;
  Process process;
  std::optional<Counters> counters;
  CpState cp;
  std::optional<Job> job;
  Evidence job_evidence = Evidence::Exact;
  /// The submission whose packets are examined: the job, or its copy in a capture.
  std::optional<SubmissionRef> subject;
  Evidence subject_evidence = Evidence::Exact;
  std::optional<Fault> fault;
  /// Set by a fault, even one that has no page or is not the job's.
  std::optional<Workload> faulted;
  Process culprit;  ///< Whose fault the job timed out behind.
  /// The messages that the report quotes.
  std::vector<const LogEvent*> messages;
  bool has_failure = false;  ///< A fault, a reset, or an error that only a GPU in trouble gives.
  bool has_bad_command = false;
  bool has_ib_contents = false;
  bool has_call = false;
  bool is_packet_exact = false;  ///< The input states where the job stopped.

  /// The caller may go on to set the packet of what these two return.
  Fact& claim(Kind kind, Evidence evidence, const auto&... arguments) {
    Fact& added = report.claims.emplace_back(fact(kind, arguments...));
    added.evidence = evidence;
    return added;
  }
  /// Only the first of each kind is reported.
  Fact& caveat(Kind kind, const auto&... arguments) {
    return report.caveats.emplace_back(fact(kind, arguments...));
  }
  bool has_caveat(Kind kind) const;
  /// Whether anything but the packets says that the GPU hung.
  bool shows_hang() const;
  /// Of the subject, or else of the ring.
  Engine engine() const {
    return subject ? subject->submission().engine : engine_of_ring(ring).value_or(Engine::Gfx);
  }
  Fact engine_name() const { return fact(Kind::Engine, engine() == Engine::Sdma); }
  /// Notes the grade of something that went into the verdict.
  void grade_verdict(Evidence evidence);
};

/// Walks on to a packet that an earlier walk of the same submission has found.
const Step& advance_to(Walker& walker, std::uint64_t packet);

/// The timeouts or faults that an input states outside any log, as a devcoredump does.
template <class T>
std::vector<const T*> unlogged(const HangEvidence& evidence, const std::vector<T>& all, LogEvent::Kind kind) {
  std::vector<const T*> found(all.size());
  std::iota(found.begin(), found.end(), all.data());
  for (const LogEvent& event : evidence.log) {
    const bool is_fault = kind == LogEvent::Kind::PageFault && event.kind == LogEvent::Kind::ProgramFault;
    if (event.kind == kind || is_fault) found[event.index] = nullptr;
  }
  std::erase(found, nullptr);
  return found;
}

/// Whether two descriptions cannot be of one process.
bool differ(const Process& a, const Process& b);
inline Source place_of(const Input& input, const LogEvent& event) { return {input.index, event.line}; }
/// Names the packet of an SDMA job that a ring pointer is at. That engine, unlike the command processor,
/// keeps another pointer for fetching.
void report_read_pointer(Triage& triage, const Job& job, std::uint64_t rptr, const Input* ring_file);
/// The GPU that the dump names, or null.
const Device* dumped_device(const Triage& triage);
/// Whether the input was recorded at the CS ioctl, so that its jobs have the process's own numbers.
bool is_from_ioctls(const Input& input);

/// Says all that is known of a fault, and makes it the job's. It may lack its page.
void report_fault(Triage& triage, const Input& input, const PageFault& fault, Evidence evidence,
                  const Argument& basis);

void find_timeout(Triage& triage);
void find_fault(Triage& triage);
void review_messages(Triage& triage);
/// Returns whether the inputs are about a job of the virtual device. The steps up to advise() are then
/// needless.
bool report_loss(Triage& triage);
void read_cp_registers(Triage& triage);
void find_job(Triage& triage);
void match_capture(Triage& triage);
void locate(Triage& triage);
void look_up_fault(Triage& triage);
void advise(Triage& triage);

}  // namespace pm4::hang
