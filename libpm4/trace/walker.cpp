#include "trace/walker.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <pm4/error.hpp>

#include "codec/effects/effects.hpp"
#include "trace/generated_commands.hpp"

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

// Only the kernel chooses a VMID. Inside an IB the field is 0, which means the caller's.
Vmid vmid_of(const Ib& from, const Jump& jump) { return from.vmid == 0 ? jump.vmid : from.vmid; }

Walker::Walker(const Session& session, std::size_t submission)
    : Walker(session, submission, session.trace().contents(submission)) {}

Walker::Walker(const Session& session, std::size_t submission, std::shared_ptr<const Contents> contents)
    : Walker(session.trace().device_of(submission).gpu, session.trace().submissions()[submission].engine,
             std::move(contents)) {
  session_ = &session;
  step_.id.submission = submission;
  report_progress();
}

Walker::Walker(Gpu gpu, Engine engine, std::shared_ptr<const Contents> contents)
    : contents_(std::move(contents)), gpu_(gpu), engine_(engine) {}

/// Whether the next step is a packet of the current IB. If so, it readies a stretch of them.
bool Walker::carry_on() {
  constexpr Dwords kStretch{1 << 17};
  if (call_) return false;
  // A call that has ended is the one boundary that is no step.
  if (frame_.has_left && frame_.jumps.empty() && !callers_.empty()) {
    frame_ = std::move(callers_.back());
    callers_.pop_back();
  }
  if (frame_.position >= frame_.decoder.size()) return false;
  if (packets_ >= next_report_) report_progress();
  stop_ = std::min(frame_.decoder.size(), frame_.position + kStretch);
  step_.kind = Step::Kind::Packet;
  return true;
}

void Walker::find_padding() {
  const DwordView ib = frame_.ib.dwords;
  if (step_.is_conditional || ib.unknown != nullptr) return;
  const auto is_other = [](std::uint32_t dword) { return dword != Header::kOneDwordNop; };
  const std::uint32_t* const start = ib.dwords.data();
  const std::uint32_t* const end = std::find_if(start + frame_.position.count, start + ib.size(), is_other);
  frame_.padding_end = Dwords{static_cast<std::uint64_t>(end - start)};
}

const Step* Walker::next_boundary() {
  stop_ = Dwords{0};
  if (call_) {
    callers_.push_back(std::move(frame_));
    return begin_level(*std::exchange(call_, std::nullopt));
  }
  if (!frame_.has_left) {
    frame_.has_left = true;
    step_.kind = Step::Kind::LeaveIb;
    step_.ib = &frame_.ib;
    return &step_;
  }
  if (!frame_.jumps.empty()) {
    const PendingJump jump = frame_.jumps.back();
    frame_.jumps.pop_back();
    if (jump.follows_generated) {
      // Other commands may be generated in the same place.
      for (const Key& key : std::span{frame_.path}.subspan(jump.path_size)) frame_.seen.erase(key);
      frame_.chain_back_at.reset();
    }
    frame_.path.resize(jump.path_size);
    enter(jump.ib);
    remember_ib();
    return &step_;
  }

  if (next_root_ == contents_->roots.size()) return nullptr;
  const Root& root = contents_->roots[next_root_++];
  return begin_level({.root = &root,
                      .engine = root.engine.value_or(engine_),
                      .vmid = root.vmid,
                      .va = root.va,
                      .size = root.size,
                      .parent = visits_});
}

const Step* Walker::begin_level(const Ib& ib) {
  frame_.jumps.clear();
  frame_.path.clear();
  frame_.seen.clear();
  frame_.chain_back_at.reset();
  enter(ib);
  return &step_;
}

void Walker::enter(Ib ib) {
  ib.depth = callers_.size();
  ib.ordinal = visits_++;
  ib.status = resolve(ib);
  frame_.ib = ib;
  frame_.decoder =
      Decoder{ib.status == Ib::Status::Foreign ? DwordView{} : ib.dwords, gpu_.target(queue_of(ib.engine))};
  frame_.position = frame_.conditional_end = frame_.padding_end = Dwords{0};
  frame_.has_chained = frame_.has_left = false;
  step_.kind = Step::Kind::EnterIb;
  step_.ib = &frame_.ib;
  account_for(ib);
}

/// Finds the dwords of an IB that is to be entered at the innermost level.
Ib::Status Walker::resolve(Ib& ib) const {
  if (ib.link == Ib::Link::Root && ib.root->dwords) {
    ib.dwords = ib.root->dwords->view;
  } else if (ib.va) {
    const Key key{ib.vmid, *ib.va, ib.size};
    const auto leads_here = [&key](const Frame& frame) {
      const auto seen = frame.seen.find(key);
      return seen != frame.seen.end() && seen->second < frame.path.size() && frame.path[seen->second] == key;
    };
    for (const Frame& caller : callers_) {
      const Ib& from = caller.ib;
      if (std::tie(from.vmid, from.va, from.size) == key || leads_here(caller)) return Ib::Status::Cycle;
    }
    if (frame_.seen.contains(key)) return leads_here(frame_) ? Ib::Status::Cycle : Ib::Status::Seen;
    if (ib.depth > kMaxCallDepth) return Ib::Status::TooDeep;
    if (contents_->memory && ib.size.count > 0) ib.dwords = contents_->memory->read(ib.vmid, *ib.va, ib.size);
  }
  if (!is_decoded(ib.engine)) return Ib::Status::Foreign;
  if (ib.dwords.size() >= ib.size.count) return Ib::Status::Present;
  return ib.dwords.size() == 0 ? Ib::Status::Missing : Ib::Status::Partial;
}

/// Makes the current IB part of its level's chains.
void Walker::remember_ib() {
  const Ib& ib = frame_.ib;
  if (!ib.va || ib.dwords.size() == 0) return;
  frame_.path.emplace_back(ib.vmid, *ib.va, ib.size);
  frame_.seen[frame_.path.back()] = frame_.path.size() - 1;
}

void Walker::follow_control() {
  const Packet& packet = step_.packet;
  if (frame_.has_chained || packet.damage() != Damage::None) return;

  // The queue overwrites this one, with the chain that is already among the jumps.
  if (frame_.chain_back_at && frame_.chain_back_at == step_.va()) return;

  const ControlEffect control = control_effect(packet);
  if (control.skips)
    frame_.conditional_end = std::max(frame_.conditional_end, frame_.position + *control.skips);
  // Jumps are a stack, so the side to show first goes on last.
  if (control.otherwise) jump_to(target_of(*control.otherwise));
  if (!control.jump) return;
  const bool is_chain = control.jump->kind == Jump::Kind::Chain;
  // A bare stream may be several IBs joined, so what follows its chain is not dead.
  const bool is_joined = frame_.ib.kind() != Root::Kind::Ib && frame_.position < frame_.decoder.size();
  if (control.jump->kind == Jump::Kind::Call || (is_chain && is_joined)) {
    call_ = target_of(*control.jump);
    stop_ = Dwords{0};
    return;
  }
  if (is_chain && frame_.ib.engine == Engine::Compute && frame_.position == frame_.decoder.size())
    expect_chain_back();
  jump_to(target_of(*control.jump));
  frame_.has_chained = is_chain && packet.offset() >= frame_.conditional_end && !packet.is_predicated();
}

Ib Walker::target_of(const Jump& jump) const {
  constexpr std::array kLinks{Ib::Link::Call, Ib::Link::Chain, Ib::Link::IfTrue, Ib::Link::IfFalse};
  const Ib& from = frame_.ib;
  return Ib{.root = from.root,
            .link = kLinks[static_cast<std::size_t>(jump.kind)],
            .engine = engine_of(jump.queue),
            .vmid = vmid_of(from, jump),
            .va = jump.va,
            .size = jump.size,
            .parent = from.ordinal,
            .is_conditional = step_.is_conditional || jump.kind >= Jump::Kind::IfTrue};
}

void Walker::jump_to(const Ib& target) {
  if (frame_.seen.empty()) remember_ib();
  frame_.jumps.push_back({target, frame_.path.size()});
}

/// Generated commands are seldom in the input, so the walk cannot count on them to lead back.
void Walker::expect_chain_back() {
  const std::optional<ChainBack> back = find_chain_back(frame_.decoder, step_.packet.offset());
  if (!back) return;
  jump_to(target_of(back->jump));
  frame_.jumps.back().follows_generated = true;
  frame_.chain_back_at = back->written_at;
}

/// A few IBs that call each other can make a walk of any length. At the first sign of that, a copy of the
/// walker runs ahead, so that the refusal comes before any slow work is spent on the packets.
void Walker::account_for(const Ib& ib) {
  constexpr Dwords kVisitCost{128};
  if (ib.link == Ib::Link::Root && ib.root->dwords) return;
  if (ib.dwords.size() > 0) work_ += kVisitCost + Dwords{ib.dwords.size()};
  if (ib.depth > 1) work_ += kVisitCost;
  // A frame may run one large secondary for each of its views.
  constexpr std::uint64_t kFreeVisits = 16;
  // Many small submissions can all call one large IB.
  constexpr std::uint64_t kFreeForAll = std::uint64_t{1} << 30;
  const std::size_t submissions = session_ != nullptr ? session_->trace().submissions().size() : 1;
  const Dwords allowance = std::min(kFreeRepeatedWork, Dwords{kFreeForAll / submissions}) +
                           Dwords{contents_->memory ? kFreeVisits * contents_->memory->size().count : 0};
  if (work_ <= allowance) return;

  const Dwords excess = work_ - allowance;
  const std::size_t submission = step_.id.submission;
  const bool is_too_much = excess > kMaxRepeatedWork;
  if (is_too_much || (session_ != nullptr && !session_->book_repeated_work(submission, excess))) {
    throw Error{"submission " + std::to_string(submission) +
                ": its IBs call each other so many times over that the walk would repeat more than " +
                std::to_string(kMaxRepeatedWork.count) + " dwords, which is the limit" +
                (is_too_much ? "" : " for all submissions together; name fewer with --submissions")};
  }
  if (!std::exchange(is_vetted_, true)) {
    Walker scout = *this;
    while (scout.next() != nullptr) scout.skip_padding();
  }
}

void Walker::report_progress() {
  constexpr std::uint64_t kInterval = 1 << 16;
  next_report_ = packets_ + kInterval;
  if (session_ == nullptr) return;
  const Frame& root = callers_.empty() ? frame_ : callers_.front();
  double within = 0;
  if (root.position.count > 0 && root.ib.kind() == Root::Kind::Stream) {
    within = static_cast<double>(root.position.count) / static_cast<double>(root.ib.size.count);
  }
  const auto submission = static_cast<double>(step_.id.submission);
  session_->report_progress((submission + within) /
                            static_cast<double>(session_->trace().submissions().size()));
}

}  // namespace pm4
