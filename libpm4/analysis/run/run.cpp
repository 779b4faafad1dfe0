#include "analysis/run/run.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include <pm4/error.hpp>

#include "analysis/sync/queue_links.hpp"
#include "trace/buffer_map.hpp"
#include "trace/submission_reader.hpp"

namespace pm4 {
namespace {

using Status = machine::Machine::Status;

class MappedAtSubmission final : public machine::MappedMemory {
 public:
  MappedAtSubmission(const BufferMap& buffers, std::size_t submission)
      : buffers_(buffers), submission_(submission) {}

  std::optional<Extent> find(Address va) const override {
    if (recent_ == nullptr || va - recent_->va >= recent_->size) {
      const BufferMap::Entry* entry = buffers_.find(va, submission_);
      if (entry == nullptr || entry->is_freed_at(submission_)) return std::nullopt;
      recent_ = entry;
    }
    return Extent{Bytes{recent_->end() - va.value()}, recent_->is_writable(), recent_->is_sparse()};
  }

 private:
  const BufferMap& buffers_;
  std::size_t submission_;
  mutable const BufferMap::Entry* recent_ = nullptr;
};

/// Whether it was taken from a running program, and not written down to be run.
bool is_recorded(const Submission& submission) {
  return submission.context || submission.sequence || submission.vmid;
}

class TraceRunner {
 public:
  TraceRunner(const Session& session, Range range, machine::Options options)
      : session_(session), trace_(session.trace()), range_(range), options_(std::move(options)) {
    options_.on_job_end = [this](std::size_t job) {
      ++report_.finished;
      session_.report_progress(static_cast<double>(job) / static_cast<double>(trace_.submissions().size()));
    };
  }

  RunReport run(std::span<const AddressRange> reads);

 private:
  machine::Machine& submit(std::size_t index, Trace::Loader load);
  std::vector<std::size_t> awaited_by(std::size_t submission);
  void collect(machine::Machine& machine);

  const Session& session_;
  const Trace& trace_;
  Range range_;
  machine::Options options_;
  RunReport report_;
  std::map<std::size_t, machine::Machine> machines_;  ///< By device.
  std::map<QueueId, std::uint64_t> queues_;
  std::optional<std::multimap<std::size_t, std::size_t>> signallers_;  ///< By who waits.
};

std::vector<std::size_t> TraceRunner::awaited_by(std::size_t submission) {
  if (!signallers_) {
    signallers_.emplace();
    for (const QueueLink& link : queue_links(trace_, range_)) {
      if (link.waiter && link.waiter->submission && link.signaller && link.signaller->submission)
        signallers_->emplace(*link.waiter->submission, *link.signaller->submission);
    }
  }
  std::vector<std::size_t> earlier;
  for (auto [at, end] = signallers_->equal_range(submission); at != end; ++at) {
    if (at->second < submission) earlier.push_back(at->second);
  }
  return earlier;
}

machine::Machine& TraceRunner::submit(std::size_t index, Trace::Loader load) {
  const Submission& submission = trace_.submissions()[index];
  const Device& device = trace_.device_of(index);
  const bool is_guess = device.gpu_origin == Origin::Inferred || submission.engine_origin == Origin::Inferred;
  report_.doubts.add(RunReport::Doubt::Guess, is_guess);
  report_.doubts.add(RunReport::Doubt::Cpu, is_recorded(submission));
  machine::Job job{
      .number = index,
      .engine = submission.engine,
      .queue = queues_.try_emplace(submission.queue(Engine::Other), queues_.size()).first->second,
      .load = std::move(load),
      .is_recorded = is_recorded(submission)};
  if (device.buffers != nullptr && !device.buffers->entries().empty())
    job.mapped = std::make_shared<MappedAtSubmission>(*device.buffers, index);
  // While each job ends before the next is submitted, there is nothing to wait for.
  if (report_.finished < report_.submissions) job.after = awaited_by(index);
  ++report_.submissions;
  machine::Machine& machine = machines_.try_emplace(submission.device, device.gpu, options_).first->second;
  machine.submit(std::move(job));
  return machine;
}

void TraceRunner::collect(machine::Machine& machine) {
  machine.finish();
  if (!report_.fault) report_.fault = machine.fault();
  if (!machine.fault()) std::ranges::move(machine.stuck(), std::back_inserter(report_.stuck));
  report_.caveats.insert(report_.caveats.end(), machine.caveats().begin(), machine.caveats().end());
  report_.doubts.add(RunReport::Doubt::Queues, machine.has_interleaved());
  const machine::Machine::Counts& counts = machine.counts();
  report_.counts.packets += counts.packets;
  report_.counts.draws += counts.draws;
  report_.counts.dispatches += counts.dispatches;
  report_.counts.caveats += counts.caveats;
}

RunReport TraceRunner::run(std::span<const AddressRange> reads) {
  if (trace_.submissions().empty()) throw Error{"the input holds no packets to run"};
  const std::size_t end = std::min<std::size_t>(trace_.submissions().size() - 1, range_.last) + 1;
  std::size_t next = range_.first;
  machine::Machine* last = nullptr;
  // A program's jobs run as they come, until one has to wait for a later one. Those of a text are all there
  // from the start.
  if (next < end && is_recorded(trace_.submissions()[next])) {
    Status status = Status::Idle;
    for (SubmissionReader reader{session_, range_}; status == Status::Idle && next < end; ++next) {
      last = &submit(next, [contents = reader.next()->contents] { return contents; });
      status = last->finish();
    }
  }
  for (; next < end; ++next) last = &submit(next, [this, next] { return trace_.contents(next); });

  for (auto& [device, machine] : machines_) collect(machine);
  if (report_.fault) report_.stuck.clear();
  const bool has_work = report_.counts.draws + report_.counts.dispatches > 0;
  report_.doubts.add(RunReport::Doubt::Shaders, has_work && report_.end() == RunResult::End::Finished);
  if (report_.end() == RunResult::End::Finished && !report_.doubts.has(RunReport::Doubt::Cpu))
    report_.invalid = find_invalid_packets(session_, range_);
  for (const AddressRange& read : reads) {
    const Dwords size = to_dwords(read.size);
    report_.memory.push_back({read.va, last != nullptr
                                           ? last->read_dwords(read.va, size)
                                           : std::vector<std::optional<std::uint32_t>>(size.count)});
  }
  return std::move(report_);
}

}  // namespace

RunResult::End RunReport::end() const {
  return fault ? RunResult::End::Fault : stuck.empty() ? RunResult::End::Finished : RunResult::End::Hang;
}

Evidence RunReport::evidence() const {
  const bool is_sure =
      std::ranges::all_of(stuck, [](const auto& each) { return each.evidence == Evidence::Exact; });
  return is_sure && caveats.empty() && invalid.empty() && doubts.empty() ? Evidence::Exact
                                                                         : Evidence::Inferred;
}

RunReport run_trace(const Session& session, Range submissions, const machine::Options& options,
                    std::span<const AddressRange> reads) {
  return TraceRunner{session, submissions, options}.run(reads);
}

}  // namespace pm4
