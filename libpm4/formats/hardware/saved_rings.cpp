#include "formats/hardware/saved_rings.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <pm4/error.hpp>

#include "formats/input/format.hpp"
#include "formats/input/lines.hpp"
#include "formats/input/scanner.hpp"
#include "formats/kernel/devcoredump.hpp"
#include "formats/kernel/fence_info.hpp"
#include "formats/kernel/kernel_log.hpp"
#include "formats/kernel/ring.hpp"
#include "formats/pm4cap/archive.hpp"
#include "formats/pm4cap/reader.hpp"

namespace pm4 {
namespace {

/// No card has this many rings. Each attachment costs the time to unpack it.
constexpr std::size_t kMaxRings = 256;

class EvidenceReader {
 public:
  EvidenceReader(const FileBytes& file, Capture capture)
      : file_(file), archive_(std::move(capture.archive)), trace_(std::move(capture.trace)) {
    has_evidence_ = !capture.losses.empty();
    evidence_.losses = std::move(capture.losses);
    for (const pm4cap::Attachment& attached : archive_->attachments()) {
      const auto known = blobs_.try_emplace(attached.name, attached.blob).first;
      // The log is saved again once it tells how the reset ended.
      if (attached.name == attachment::kKernelLog) known->second = attached.blob;
    }
  }

  Trace run() && {
    read(attachment::kDevcoredump, [this](const FileBytes& bytes) { add_devcoredump(bytes); });
    read(attachment::kTornRings, [this](const FileBytes& bytes) {
      for (LineReader lines{bytes}; torn_.size() < kMaxRings && lines.next();) torn_.emplace(lines.text());
    });
    std::size_t rings = 0;
    for (const auto& [name, blob] : blobs_) {
      if (!name.starts_with(attachment::kRingPrefix) || ++rings > kMaxRings) continue;
      const std::string_view ring = name.substr(attachment::kRingPrefix.size());
      read(name, [&](const FileBytes& bytes) { add_ring_state(bytes, ring); });
    }
    if (rings > kMaxRings) {
      trace_.notes.push_back("the state of only " + std::to_string(kMaxRings) + " of the capture's " +
                             std::to_string(rings) + " rings is read, which is the limit");
    }
    read(attachment::kFenceInfo, [this](const FileBytes& bytes) { read_fence_info(bytes, evidence_); });
    read(attachment::kKernelLog, [this](const FileBytes& bytes) { read_kernel_log(bytes, evidence_); });
    read(attachment::kRegisters, [this](const FileBytes& bytes) { add_registers(bytes); });
    if (has_evidence_) trace_.hang = std::make_shared<const HangEvidence>(std::move(evidence_));
    return std::move(trace_);
  }

 private:
  /// A damaged attachment costs only itself.
  template <class Read>
  void read(std::string_view name, Read&& read_bytes) {
    const auto found = blobs_.find(name);
    if (found == blobs_.end()) return;
    try {
      const pm4cap::Payload payload = archive_->blob(found->second);
      read_bytes(FileBytes{file_.name + "(" + std::string{name} + ")", payload.bytes, payload.owner});
      has_evidence_ = true;
    } catch (const Error& error) {
      trace_.notes.push_back("the capture's " + excerpt(name) + " is left out: " + error.what());
    }
  }

  /// The saved rings were read after the devcoredump was made, so they only fill in for those that it lacks.
  void add_devcoredump(const FileBytes& bytes) {
    Trace dump = read_devcoredump(bytes);
    evidence_ = *dump.hang;
    has_devcoredump_ = true;
    std::set<std::string> dumped;
    for (const RingState& ring : evidence_.rings) dumped.insert(ring.name);

    if (dump.devices[0].gpu_origin == Origin::Unknown && !trace_.devices.empty()) {
      dump.devices[0].gpu = trace_.devices[0].gpu;
      dump.devices[0].gpu_origin = trace_.devices[0].gpu_origin;
    }
    dump.format = trace_.format;
    dump.notes.insert(dump.notes.begin(), trace_.notes.begin(), trace_.notes.end());
    const auto saved = std::make_shared<const Trace>(std::exchange(trace_, std::move(dump)));
    for (std::size_t i = 0; i < saved->submissions().size(); ++i) {
      Submission submission = saved->submissions()[i];
      if (dumped.contains(submission.ring)) continue;
      submission.device = 0;
      trace_.add(std::move(submission), [saved, i] { return saved->contents(i); });
    }
  }

  void add_ring_state(const FileBytes& bytes, std::string_view name) {
    if (std::ranges::find(evidence_.rings, name, &RingState::name) != evidence_.rings.end()) return;
    RingState state = read_ring_file(dwords_of(bytes), bytes.name).state;
    state.name = name;
    state.is_torn = state.is_torn || torn_.contains(state.name);
    if (has_devcoredump_) state.taken = RingState::Taken::AfterRecovery;
    evidence_.rings.push_back(std::move(state));
  }

  void add_registers(const FileBytes& bytes) {
    RegisterDump& dump = evidence_.registers.emplace_back();
    for (LineReader lines{bytes}; lines.next();) {
      Scanner scan{lines.text()};
      RegisterDump::Value value{std::string{scan.name()}};
      if (scan.hex(value.value)) dump.values.push_back(std::move(value));
    }
  }

  const FileBytes& file_;
  std::shared_ptr<const pm4cap::Archive> archive_;
  Trace trace_;
  std::map<std::string_view, pm4cap::BlobId> blobs_;
  HangEvidence evidence_;
  std::set<std::string> torn_;
  bool has_evidence_ = false;
  bool has_devcoredump_ = false;
};

}  // namespace

Trace read_capture_with_evidence(const FileBytes& file, const OpenOptions& options) {
  return EvidenceReader{file, open_capture(file, options.on_damage)}.run();
}

}  // namespace pm4
