// Finds the hung job in a capture or an IB listing. Drivers reuse IB addresses all the time, so an address
// alone identifies nothing.

#include <algorithm>
#include <map>

#include "analysis/hang/trace_points.hpp"
#include "analysis/hang/triage.hpp"

namespace pm4::hang {
namespace {

bool has_other_pid(const Triage& triage, SubmissionRef ref) {
  return triage.process.pid && ref.device().pid && triage.process.pid != ref.device().pid;
}

bool is_on_the_engine(const Triage& triage, SubmissionRef ref) {
  const Device* hung = dumped_device(triage);
  if (hung != nullptr && ref.device().gpu_origin == Origin::Input &&
      hung->gpu.generation != ref.device().gpu.generation)
    return false;
  const Submission& submission = ref.submission();
  return submission.engine_origin != Origin::Input ||
         engine_of_ring(triage.ring).value_or(submission.engine) == submission.engine;
}

bool includes(const std::vector<JobIb>& all, const std::vector<JobIb>& some) {
  return std::ranges::all_of(some, [&](const JobIb& ib) { return std::ranges::count(all, ib) > 0; });
}

bool agree(DwordView a, DwordView b) {
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (a.is_known(i) && b.is_known(i) && a.dwords[i] != b.dwords[i]) return false;
  }
  return true;
}

/// The IBs of a submission that the input has. One of zeros does not count.
class IbContents {
 public:
  explicit IbContents(SubmissionRef ref) : walker_(ref.walk()) {
    while (const Step* step = walker_.next()) {
      const Ib& ib = *step->ib;
      if (step->kind != Step::Kind::EnterIb || ib.kind() != Root::Kind::Ib || !ib.va) continue;
      if (std::ranges::any_of(ib.dwords.dwords, std::identity{})) ibs_.emplace(*ib.va, ib.dwords);
    }
  }

  bool agrees_with(const IbContents& other) const {
    return std::ranges::all_of(ibs_, [&](const auto& ib) {
      const auto twin = other.ibs_.find(ib.first);
      return twin == other.ibs_.end() || agree(ib.second, twin->second);
    });
  }
  std::size_t count() const { return ibs_.size(); }

 private:
  Walker walker_;  ///< Keeps the dwords alive.
  std::map<Address, DwordView> ibs_;
};

struct Match {
  SubmissionRef ref;
  bool has_same_number = false;
};

/// The submissions that nothing tells from the job.
std::vector<Match> matches_in(const Triage& triage, const Input& input, const Job& job,
                              const std::optional<IbContents>& own) {
  constexpr std::size_t kMostIbsInJob = 192;
  std::vector<Match> matches;
  if (job.ibs.size() > kMostIbsInJob) return matches;
  for (std::size_t index = 0; index < input.session.trace().submissions().size(); ++index) {
    if (!input.submissions.contains(index)) continue;
    const SubmissionRef ref{&input, index};
    const Submission& submission = ref.submission();
    const bool has_numbers = job.user_fence && submission.context && submission.sequence.value_or(0) != 0;
    if (has_numbers && job.user_fence != submission.sequence) continue;
    // In a container the pid differs, but then the number has to match.
    if (!is_on_the_engine(triage, ref) || (!has_numbers && has_other_pid(triage, ref))) continue;
    const Job other = outline(ref);
    if (other.is_in_ring || other.ibs.empty()) continue;
    // The kernel may skip a preamble, and a listing may have only some of the IBs.
    if (!includes(other.ibs, job.ibs) && (submission.context || !includes(job.ibs, other.ibs))) continue;
    if (!own || own->count() == 0 || own->agrees_with(IbContents{ref})) matches.push_back({ref, has_numbers});
  }
  return matches;
}

void adopt(Triage& triage, SubmissionRef ref, Evidence evidence, const Fact& basis) {
  triage.claim(Kind::CapturedJob, evidence, ref.index, ref.input, basis).packet = ref.link(0);
  triage.subject = ref;
  triage.subject_evidence = weaker(triage.job_evidence, evidence);
}

bool match_by_ibs(Triage& triage, const Input& input, const Job& job) {
  std::optional<IbContents> own;
  if (job.ref.input != nullptr) own.emplace(job.ref);
  const std::vector<Match> matches = matches_in(triage, input, job, own);
  if (matches.empty()) {
    if (is_from_ioctls(input))
      triage.caveat(Kind::CaptureMismatch, input, true, input.session.trace().dropped_submissions());
    return false;
  }
  const Match& last = matches.back();
  const IbContents contents{last.ref};
  if (!std::ranges::all_of(matches,
                           [&](const Match& match) { return contents.agrees_with(IbContents{match.ref}); })) {
    triage.caveat(Kind::ReusedIb, matches.size(), input, matches.front().ref.index, last.ref.index);
    return false;
  }
  if (!is_from_ioctls(input) && own && own->count() >= contents.count()) return false;

  const bool has_same_pid = triage.process.pid && triage.process.pid == last.ref.device().pid;

  const bool is_certain = last.has_same_number && has_same_pid && matches.size() == 1;
  adopt(triage, last.ref, is_certain ? Evidence::Exact : Evidence::Inferred,
        fact(Kind::SameIbs, only_if(last.has_same_number, job.user_fence), has_same_pid,
             has_other_pid(triage, last.ref), only_if(matches.size() > 1, matches.size())));
  return true;
}

/// The packets after a trace point, without padding and IB packets, which differ from one listing to another.
struct TracedPackets {
  TracedPackets(SubmissionRef ref, const TraceProgress& progress) : walker(ref.walk()) {
    const auto range = range_after(ref, progress);
    if (!range || !range->next) return;
    for (const Step* step = nullptr;
         (step = walker.next_packet()) != nullptr && step->id.index <= range->packets.end;) {
      const Category category = step->packet.category();
      if (step->id.index < range->packets.first || category == Category::Padding ||
          category == Category::Control)
        continue;
      packets.push_back(step->packet.view());
    }
  }

  Walker walker;  ///< Keeps the dwords alive.
  std::vector<DwordView> packets;
};

/// With RADV_DEBUG=hang the driver stops at the submission that hung, so that is among the last.
bool match_by_trace_points(Triage& triage, const Input& input, const TraceProgress& progress) {
  constexpr std::size_t kLastFew = 8;
  const TracedPackets wanted{*triage.subject, progress};
  std::size_t tried = 0;
  for (std::size_t index = input.session.trace().submissions().size();
       index-- > 0 && !wanted.packets.empty();) {
    if (!input.submissions.contains(index)) continue;
    if (++tried > kLastFew) break;
    const SubmissionRef ref{&input, index};
    if (!std::ranges::equal(wanted.packets, TracedPackets{ref, progress}.packets, agree)) continue;
    adopt(triage, ref, Evidence::Inferred, fact(Kind::SameTracedPackets, progress.last_reached));
    return true;
  }
  triage.caveat(Kind::CaptureMismatch, input, false, false, progress.last_reached);
  return false;
}

/// With nothing to match by, the capture still bounds the job.
void report_last_submission(Triage& triage, const Input& input) {
  for (std::size_t index = input.session.trace().submissions().size(); index-- > 0;) {
    const SubmissionRef ref{&input, index};
    if (!input.submissions.contains(index) || has_other_pid(triage, ref) || !is_on_the_engine(triage, ref))
      continue;
    triage.claim(Kind::LastSubmission, Evidence::Inferred, name_of(ref.submission().engine), input, index)
        .packet = ref.link(0);
    return;
  }
  triage.caveat(Kind::CaptureMismatch, input);
}

}  // namespace

void match_capture(Triage& triage) {
  std::optional<Job> job = triage.job;
  if (!job && triage.cp.ib1 && triage.cp.ib1->size) {
    job.emplace().ibs = {{triage.cp.ib1->base, *triage.cp.ib1->size}};
    triage.job_evidence = Evidence::Inferred;
  }
  const TraceProgress* progress = trace_progress_of(triage);
  // A capture has the most to give, so it is tried before any listing.
  for (const bool wants_capture : {true, false}) {
    for (const Input& input : triage.inputs) {
      if (is_from_ioctls(input) != wants_capture || &input == triage.dump) continue;
      if (progress != nullptr) {
        if (wants_capture && match_by_trace_points(triage, input, *progress)) return;
      } else if (job) {
        if (match_by_ibs(triage, input, *job)) return;
      } else if (wants_capture) {
        report_last_submission(triage, input);
      }
    }
  }
}

}  // namespace pm4::hang
