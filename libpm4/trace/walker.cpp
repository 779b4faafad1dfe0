#include "trace/walker.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <pm4/error.hpp>

namespace pm4 {

std::string_view name_of(Ib::Link link) {
  static constexpr std::array<std::string_view, 5> kNames = {"root", "call", "chain", "if-true", "if-false"};
  return kNames[static_cast<std::size_t>(link)];
}

std::string_view name_of(Ib::Status status) {
  static constexpr std::array<std::string_view, 7> kNames = {"present", "partial",  "missing", "cycle",
                                                             "seen",    "too-deep", "foreign"};
  return kNames[static_cast<std::size_t>(status)];
}

Walker::Walker(const Trace& trace, std::size_t submission)
    : Walker(trace, submission, trace.contents(submission)) {}

Walker::Walker(const Trace& trace, std::size_t submission, std::shared_ptr<const Contents> contents)
    : Walker(trace.device_of(submission).gpu.generation, trace.submissions()[submission].engine,
             std::move(contents)) {
  trace_ = &trace;
  step_.id.submission = submission;
  report_progress();
}

Walker::Walker(Generation generation, Engine engine, std::shared_ptr<const Contents> contents)
    : contents_(std::move(contents)), generation_(generation), engine_(engine) {}

const Step* Walker::next_boundary() {
  if (call_) return enter(*std::exchange(call_, std::nullopt), true);

  if (!frames_.empty()) {
    Frame& frame = frames_.back();
    if (!frame.has_left) {
      frame.has_left = true;
      step_.kind = Step::Kind::LeaveIb;
      step_.ib = &frame.ib;
      return &step_;
    }
    if (frame.jumps.empty()) {
      frames_.pop_back();
      return next();
    }
    const Jump jump = frame.jumps.back();
    frame.jumps.pop_back();
    frame.path.resize(jump.path_size);
    return enter(jump.ib, false);
  }

  if (next_root_ == contents_->roots.size()) return nullptr;
  const Root& root = contents_->roots[next_root_++];
  return enter({.root = &root,
                .engine = root.engine.value_or(engine_),
                .vmid = root.vmid,
                .va = root.va,
                .size = root.size,
                .parent = visits_},
               true);
}

const Step* Walker::enter(Ib ib, bool is_new_level) {
  const Target target{generation_, queue_of(ib.engine)};
  if (is_new_level) frames_.push_back({.decoder = Decoder{DwordView{}, target}});
  ib.depth = frames_.size() - 1;
  ib.ordinal = visits_++;
  ib.status = resolve(ib);

  Frame& frame = frames_.back();
  frame.ib = ib;
  frame.decoder = Decoder{ib.status == Ib::Status::Foreign ? DwordView{} : ib.dwords, target};
  frame.position = frame.conditional_end = Dwords{0};
  frame.has_chained = frame.has_left = false;
  if (ib.va && ib.dwords.size() > 0) {
    frame.path.emplace_back(ib.vmid, *ib.va, ib.size);
    frame.seen[frame.path.back()] = frame.path.size() - 1;
  }
  step_.kind = Step::Kind::EnterIb;
  step_.ib = &frame.ib;
  account_for(ib);
  return &step_;
}

/// Finds the dwords of an IB that is to be entered at the innermost level.
Ib::Status Walker::resolve(Ib& ib) const {
  if (ib.link == Ib::Link::Root && ib.root->dwords) {
    ib.dwords = ib.root->dwords->view;
  } else if (ib.va) {
    const Key key{ib.vmid, *ib.va, ib.size};
    for (const Frame& frame : frames_) {
      const auto seen = frame.seen.find(key);
      if (seen == frame.seen.end()) continue;
      if (seen->second < frame.path.size() && frame.path[seen->second] == key) return Ib::Status::Cycle;
      if (&frame == &frames_.back()) return Ib::Status::Seen;
    }
    if (ib.depth > kMaxCallDepth) return Ib::Status::TooDeep;
    if (contents_->memory && ib.size.count > 0) ib.dwords = contents_->memory->read(ib.vmid, *ib.va, ib.size);
  }
  if (!speaks_pm4(ib.engine)) return Ib::Status::Foreign;
  if (ib.dwords.size() >= ib.size.count) return Ib::Status::Present;
  return ib.dwords.size() == 0 ? Ib::Status::Missing : Ib::Status::Partial;
}

void Walker::follow_control() {
  Frame& frame = frames_.back();
  const Packet& packet = step_.packet;
  if (frame.has_chained || packet.damage() != Damage::None) return;

  if (const auto count = packet.field<Dwords>(FieldId::ExecCount)) {
    frame.conditional_end = std::max(frame.conditional_end, frame.position + *count);
  } else if (packet.find(FieldId::IbBase1) != nullptr) {
    constexpr std::uint64_t kIfThenElse = 2;
    // Jumps are a stack, so the side to show first goes on last.
    if (packet.field(FieldId::Mode) == kIfThenElse) {
      jump_to(target_of(Ib::Link::IfFalse, FieldId::IbBase2, FieldId::IbSize2));
    }
    jump_to(target_of(Ib::Link::IfTrue, FieldId::IbBase1, FieldId::IbSize1));
  } else if (!packet.is_set(FieldId::Chain)) {
    call_ = target_of(Ib::Link::Call, FieldId::IbBase, FieldId::IbSize);
  } else if (frame.ib.kind() != Root::Kind::Ib && frame.position < frame.decoder.size()) {
    // A bare stream may be several IBs joined, so what follows its chain is not dead.
    call_ = target_of(Ib::Link::Chain, FieldId::IbBase, FieldId::IbSize);
  } else {
    jump_to(target_of(Ib::Link::Chain, FieldId::IbBase, FieldId::IbSize));
    frame.has_chained = packet.offset() >= frame.conditional_end && !packet.header().predicated();
  }
}

std::optional<Ib> Walker::target_of(Ib::Link link, FieldId base, FieldId size) const {
  const Packet& packet = step_.packet;
  const auto va = packet.field<Address>(base);
  const auto dwords = packet.field<Dwords>(size);
  if (!va || !dwords) return std::nullopt;
  const Ib& from = frames_.back().ib;
  // Only the kernel chooses a VMID. Inside an IB the field is 0, which means the caller's.
  const auto vmid = packet.field<Vmid>(FieldId::Vmid).value_or(0);
  const bool is_branch = link == Ib::Link::IfTrue || link == Ib::Link::IfFalse;
  return Ib{.root = from.root,
            .link = link,
            .engine = from.engine,
            .vmid = vmid != 0 && from.vmid == 0 ? vmid : from.vmid,
            .va = va,
            .size = *dwords,
            .parent = from.ordinal,
            .is_conditional = step_.is_conditional || is_branch};
}

void Walker::jump_to(const std::optional<Ib>& target) {
  Frame& frame = frames_.back();
  if (target) frame.jumps.push_back({*target, frame.path.size()});
}

/// A few IBs that call each other can make a walk of any length. At the first sign of that, a copy of the
/// walker runs ahead, so that the refusal comes before any slow work is spent on the packets.
void Walker::account_for(const Ib& ib) {
  constexpr Dwords kVisitCost{128};
  constexpr Dwords kSuspiciousWork{1 << 18};
  if (ib.link == Ib::Link::Root && ib.root->dwords) return;
  if (ib.dwords.size() > 0) work_ += kVisitCost + Dwords{ib.dwords.size()};
  if (ib.depth > 1) work_ += kVisitCost;
  const Dwords allowance{contents_->memory ? 2 * contents_->memory->size().count : 0};
  if (work_ > allowance + kMaxRepeatedWork) {
    throw Error{"submission " + std::to_string(step_.id.submission) +
                ": its IBs call each other so many times over that the walk would repeat more than " +
                std::to_string(kMaxRepeatedWork.count) + " dwords, which is the limit"};
  }
  if (is_vetted_ || work_ <= allowance + kSuspiciousWork) return;
  is_vetted_ = true;
  Walker scout = *this;
  while (scout.next() != nullptr) continue;
}

void Walker::report_progress() const {
  if (trace_ == nullptr || !trace_->on_progress) return;
  double within = 0;
  if (!frames_.empty() && frames_[0].ib.kind() == Root::Kind::Stream) {
    within = static_cast<double>(frames_[0].position.count) / static_cast<double>(frames_[0].ib.size.count);
  }
  const auto submission = static_cast<double>(step_.id.submission);
  trace_->on_progress((submission + within) / static_cast<double>(trace_->submissions().size()));
}

}  // namespace pm4
