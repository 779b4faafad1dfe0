#pragma once

// The Vulkan side of a whole capture.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "trace/capture_file/archive.hpp"
#include "trace/vulkan/submit.hpp"

namespace pm4::vulkan {

struct QueueName {
  std::uint64_t handle = 0;
  std::uint32_t family = 0;
  std::uint32_t index = 0;
  std::string_view name;  ///< The debug name. It is the user's.
};

/// A call outside command buffers: a submit, a present, an acquire, a queue's label, or a wait or signal of
/// the host. Waits are kept only if they succeeded. See sync.hpp for its semaphores and fences.
struct QueueCall {
  Call call;
  std::size_t process = 0;  ///< Handles and ids mean something only within one process.
  std::uint64_t id = 0;
  std::uint64_t frame = 0;    ///< How many presents came before it.
  std::uint64_t time_ns = 0;  ///< On CLOCK_MONOTONIC.
  std::optional<QueueName> queue;
  std::vector<std::size_t> submissions;  ///< What the kernel got for it. Several calls can share one.
};

/// It may be used on any thread. Nothing is unpacked before it is needed. What is damaged is left out.
class Recording {
 public:
  /// Damage to a schema is added to `notes`.
  Recording(std::shared_ptr<const pm4cap::Archive> archive, std::vector<std::string>& notes);

  /// In order of time.
  const std::vector<QueueCall>& queue_calls() const;
  /// Finds Submit::Primary::queue_call of a submission. Null if the capture lacks it.
  const QueueCall* find_queue_call(std::size_t submission, std::uint64_t id) const;

  /// The id of a submission's first call. Its others follow.
  CallId first_call(std::size_t submission) const;
  std::optional<std::size_t> submission_of(CallId call) const;

  /// For Contents::vulkan. Null if the submission has no Vulkan data. Throws Error.
  std::shared_ptr<const Submit> load(std::size_t submission) const;

 private:
  struct StoredSubmission {
    std::optional<std::size_t> process;
    std::optional<pm4cap::BlobId> summary;
    std::optional<pm4cap::BlobId> command_buffers;
  };
  struct Summary {
    std::uint64_t call_count = 0;
    std::vector<std::uint64_t> queue_calls;
  };

  Summary summary_of(std::size_t submission) const;
  const std::vector<CallId>& first_calls() const;
  void read_queue_call(const pm4cap::Record& record) const;

  std::shared_ptr<const pm4cap::Archive> archive_;
  std::vector<std::shared_ptr<Process>> processes_;
  std::unordered_map<pm4cap::StreamId, std::size_t> process_of_stream_;
  std::vector<StoredSubmission> submissions_;

  mutable std::once_flag has_first_calls_;
  mutable std::vector<CallId> first_calls_;  ///< With one more for the end.
  mutable std::once_flag has_queue_calls_;
  mutable std::vector<QueueCall> queue_calls_;
  mutable std::vector<pm4cap::Payload> payloads_;
  mutable std::vector<std::unordered_map<std::uint64_t, std::size_t>>
      queue_call_places_;  ///< By process and id.
};

}  // namespace pm4::vulkan
