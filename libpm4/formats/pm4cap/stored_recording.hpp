#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "api/vulkan/mapping.hpp"
#include "formats/pm4cap/stored_process.hpp"
#include "trace/calls/recording.hpp"

namespace pm4::pm4cap {

/// The calls of a capture. Nothing is unpacked before it is needed. What is damaged is left out.
class StoredRecording final : public api::Recording {
 public:
  /// Damage to a schema is added to `notes`.
  StoredRecording(std::shared_ptr<const Archive> archive, std::vector<std::string>& notes);

  const std::vector<api::QueueCall>& queue_calls() const override;
  const api::QueueCall* find_queue_call(std::size_t submission, std::uint64_t id) const override;
  api::CallId first_call(std::size_t submission) const override;
  std::optional<std::size_t> submission_of(api::CallId call) const override;
  CallMapping::Lists map_calls(const Session& session, std::size_t submission,
                               const std::shared_ptr<const Contents>& contents,
                               Causes causes) const override {
    return vulkan::map_calls(session, submission, contents, causes);
  }
  /// Null if the stream has no schema.
  const api::Process* process_of(StreamId stream) const {
    const auto found = process_of_stream_.find(stream);
    return found == process_of_stream_.end() ? nullptr : processes_[found->second].get();
  }
  /// For Contents::calls. Null if the submission has none. Throws Error.
  std::shared_ptr<const api::Submit> load(std::size_t submission) const;

 private:
  struct StoredSubmission {
    std::optional<std::size_t> process;
    std::optional<BlobId> summary;
    std::optional<BlobId> command_buffers;
  };
  struct Summary {
    std::uint64_t call_count = 0;
    std::vector<std::uint64_t> queue_calls;
  };

  Summary summary_of(std::size_t submission) const;
  const std::vector<api::CallId>& first_calls() const;
  void read_queue_call(const Record& record) const;

  std::shared_ptr<const Archive> archive_;
  std::vector<std::shared_ptr<StoredProcess>> processes_;
  std::unordered_map<StreamId, std::size_t> process_of_stream_;
  std::vector<StoredSubmission> submissions_;

  mutable std::once_flag has_first_calls_;
  mutable std::vector<api::CallId> first_calls_;  ///< With one more for the end.
  mutable std::once_flag has_queue_calls_;
  mutable std::vector<api::QueueCall> queue_calls_;
  mutable std::vector<Payload> payloads_;
  mutable std::vector<std::unordered_map<std::uint64_t, std::size_t>>
      queue_call_places_;  ///< By process and id.
};

}  // namespace pm4::pm4cap
