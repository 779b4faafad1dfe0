#include "formats/pm4cap/stored_recording.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "api/opencl/mapping.hpp"
#include "api/opencl/ties.hpp"
#include "api/vulkan/mapping.hpp"
#include "formats/pm4cap/call_records.hpp"
#include "formats/pm4cap/stored_submit.hpp"

namespace pm4::pm4cap {

using namespace api;

StoredRecording::StoredRecording(std::shared_ptr<const Archive> archive, std::vector<std::string>& notes,
                                 Trace bare)
    : archive_(std::move(archive)), host_calls_(archive_, notes), bare_(std::move(bare)) {
  for (const Record& record : archive_->records(calls::kSchema)) {
    if (process_of_stream_.contains(record.header.stream)) continue;
    try {
      processes_.push_back(std::make_shared<StoredProcess>(archive_, record));
      process_of_stream_.emplace(record.header.stream, processes_.size() - 1);
    } catch (const Error& error) {
      notes.push_back(std::string{"the Vulkan calls of a process are left out: "} + error.what());
    }
  }
  for (const Record& record : archive_->records(calls::kObject)) {
    const auto process = process_of_stream_.find(record.header.stream);
    if (process != process_of_stream_.end()) processes_[process->second]->add_object(record);
  }
  for (const SubmissionParts& parts : archive_->submissions()) {
    submissions_.resize(std::max(submissions_.size(), parts.submission + 1));
    const auto process = process_of_stream_.find(parts.stream);
    if (process == process_of_stream_.end()) continue;
    StoredSubmission& submission = submissions_[parts.submission];
    submission.process = process->second;
    for (const Part& part : parts.parts) {
      if (part.type == calls::kSummary) submission.summary = part.blob;
      if (part.type == calls::kCommandBuffers) submission.command_buffers = part.blob;
      if (part.type == calls::kStamps) submission.stamps = part.blob;
    }
  }
}

StoredRecording::Summary StoredRecording::summary_of(std::size_t submission) const {
  // Every submission's is unpacked as soon as one is shown.
  constexpr std::size_t kMaxSummarySize = 1 << 16;
  const std::optional<BlobId> blob = submissions_[submission].summary;
  const Record* const record = blob ? archive_->find_blob(*blob) : nullptr;
  if (record == nullptr || record->header.size > kMaxSummarySize) return {};
  try {
    const Payload payload = archive_->blob(*blob);
    FieldReader reader{payload.bytes};
    Summary summary{reader.number<std::uint32_t>()};
    for (std::size_t left = reader.number<std::uint16_t>(); left > 0; --left) {
      summary.queue_calls.push_back(reader.number());
    }
    return summary;
  } catch (const Error&) {
    return {};  // load() then refuses the submission, since its calls have no ids.
  }
}

const std::vector<CallId>& StoredRecording::first_calls() const {
  std::call_once(has_first_calls_, [this] {
    first_calls_.push_back(host_calls().size());
    for (std::size_t i = 0; i < submissions_.size(); ++i) {
      first_calls_.push_back(first_calls_.back() + summary_of(i).call_count);
    }
  });
  return first_calls_;
}

CallId StoredRecording::first_call(std::size_t submission) const {
  return first_calls()[std::min(submission, submissions_.size())];
}

std::optional<std::size_t> StoredRecording::submission_of(CallId call) const {
  if (call < host_calls().size()) {
    const std::vector<std::size_t>& tied = ties().calls[call].submissions;
    return tied.empty() ? std::nullopt : std::optional{tied.front()};
  }
  const auto next = std::ranges::upper_bound(first_calls(), call);
  if (next == first_calls().end()) return std::nullopt;
  return static_cast<std::size_t>(next - first_calls().begin()) - 1;
}

void StoredRecording::read_queue_call(const Record& record) const {
  const auto place = process_of_stream_.find(record.header.stream);
  if (place == process_of_stream_.end()) return;
  const Process& process = *processes_[place->second];
  Payload payload = archive_->unpack(record);
  FieldReader reader{payload.bytes};
  QueueCall call{.process = place->second, .id = record.header.key};
  call.frame = reader.number();
  call.time_ns = reader.number();
  if (const std::uint64_t queue = reader.number(); queue != 0) {
    call.queue = {queue, reader.number<std::uint32_t>(), reader.number<std::uint32_t>(), reader.text()};
  }
  const Command& command = process.schema().command(reader.number());
  call.call = Call{process, command, reader.text()};
  payloads_.push_back(std::move(payload));
  queue_calls_.push_back(std::move(call));
}

const std::vector<QueueCall>& StoredRecording::queue_calls() const {
  std::call_once(has_queue_calls_, [this] {
    // A flight recorder stores a submit again for each of its submissions that follows a cut.
    std::set<std::pair<StreamId, std::uint64_t>> seen;
    for (const Record& record : archive_->records(calls::kQueueCall)) {
      if (!seen.emplace(record.header.stream, record.header.key).second) continue;
      try {
        read_queue_call(record);
      } catch (const Error&) {
        continue;  // Its command buffers are still shown.
      }
    }
    std::ranges::stable_sort(queue_calls_, {}, &QueueCall::time_ns);
    queue_call_places_.resize(processes_.size());
    for (std::size_t i = 0; i < queue_calls_.size(); ++i) {
      queue_call_places_[queue_calls_[i].process].emplace(queue_calls_[i].id, i);
    }
    for (std::size_t i = 0; i < submissions_.size(); ++i) {
      for (const std::uint64_t id : summary_of(i).queue_calls) {
        const auto& places = queue_call_places_[*submissions_[i].process];
        if (const auto place = places.find(id); place != places.end()) {
          queue_calls_[place->second].submissions.push_back(i);
        }
      }
    }
    if (!host_calls().empty()) opencl::tie_queue_calls(queue_calls_, host_calls(), ties());
  });
  return queue_calls_;
}

const QueueCall* StoredRecording::find_queue_call(std::size_t submission, std::uint64_t id) const {
  if (submission >= submissions_.size() || !submissions_[submission].process) return nullptr;
  const std::vector<QueueCall>& calls = queue_calls();
  const auto& places = queue_call_places_[*submissions_[submission].process];
  const auto place = places.find(id);
  return place == places.end() ? nullptr : &calls[place->second];
}

const Ties& StoredRecording::ties() const {
  std::call_once(has_ties_, [this] {
    if (host_calls().empty()) return;
    std::vector<opencl::Job> jobs = host_calls_.jobs();
    for (std::size_t i = 0; i < jobs.size(); ++i)
      jobs[i].has_vulkan = submissions_[i].command_buffers.has_value();
    ties_ = opencl::find_ties(bare_, host_calls(), jobs, [this](std::size_t submission) {
      opencl::StampedSubmit stamped{load_vulkan(submission)};
      if (const std::optional<BlobId> blob = submissions_[submission].stamps)
        stamped.stamps = read_stamps(*stamped.submit, archive_->blob(*blob));
      return stamped;
    });
  });
  return ties_;
}

const Ties::OfSubmission* StoredRecording::ties_of(std::size_t submission) const {
  if (host_calls().empty()) return nullptr;
  const Ties::OfSubmission& own = ties().submissions[submission];
  return own.is_direct || !own.ties.empty() ? &own : nullptr;
}

CallMapping::Lists StoredRecording::map_calls(const Session& session, std::size_t submission,
                                              const std::shared_ptr<const Contents>& contents,
                                              Causes causes) const {
  const Ties::OfSubmission* const tied = ties_of(submission);
  if (tied != nullptr && tied->is_direct) return opencl::map_calls(session, submission, contents, *tied);
  CallMapping::Lists lists = vulkan::map_calls(session, submission, contents, causes);
  if (tied != nullptr) opencl::add_parents(lists, *contents->calls, *tied);
  return lists;
}

std::shared_ptr<const Submit> StoredRecording::load(std::size_t submission) const {
  if (std::shared_ptr<const Submit> submit = load_vulkan(submission)) return submit;
  const Ties::OfSubmission* const tied = ties_of(submission);
  return tied == nullptr ? nullptr : std::make_shared<const Submit>(opencl::direct_submit(*tied));
}

std::shared_ptr<const Submit> StoredRecording::load_vulkan(std::size_t submission) const {
  if (submission >= submissions_.size() || !submissions_[submission].command_buffers) return nullptr;
  const StoredSubmission& stored = submissions_[submission];
  auto submit = std::make_shared<const Submit>(
      read_submit(processes_[*stored.process], archive_->blob(*stored.command_buffers)));
  if (submit->call_count != summary_of(submission).call_count) {
    throw Error{"the count of a submission's Vulkan calls is damaged"};
  }
  return submit;
}

}  // namespace pm4::pm4cap
