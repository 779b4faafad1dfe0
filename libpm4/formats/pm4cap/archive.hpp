#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/pm4cap/blob_index.hpp"
#include "formats/pm4cap/format.hpp"
#include "support/file.hpp"

namespace pm4::pm4cap {

/// Unpacked bytes, aligned for any type, and whatever keeps them alive.
struct Payload {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

struct Record {
  RecordHeader header;
  std::size_t position = 0;  ///< Of the header, in bytes.
  std::string_view stored;

  bool is_intact() const { return hash(stored) == header.checksum; }
};

struct Attachment {
  std::string name;
  BlobId blob = 0;
};

/// What extensions stored with one submission.
struct SubmissionParts {
  std::size_t submission = 0;  ///< Its index in the trace.
  StreamId stream = 0;
  std::vector<Part> parts;
  std::uint64_t time = 0;               ///< As in SubmissionRecord.
  std::optional<std::uint64_t> number;  ///< Likewise.
};

/// The records of a capture that are unpacked only on request. Its const members may be called on any thread.
class Archive {
 public:
  /// `on_damage` may be empty.
  Archive(FileBytes file, std::function<void(std::string_view)> on_damage)
      : file_(std::move(file)), on_damage_(std::move(on_damage)) {}

  /// Takes a blob or a record of an extension.
  void add(const Record& record);
  void add(Attachment attachment) { attachments_.push_back(std::move(attachment)); }
  void add(SubmissionParts parts) { submissions_.push_back(std::move(parts)); }

  /// One for each submission of the trace.
  const std::vector<SubmissionParts>& submissions() const { return submissions_; }
  /// The records of one extension type, in the order of the file.
  const std::vector<Record>& records(RecordType type) const;
  const std::vector<Attachment>& attachments() const { return attachments_; }
  /// Null if the file has no such blob.
  const Record* find_blob(BlobId id) const;

  // These throw Error, with the byte position, if the record is damaged or absent.
  Payload unpack(const Record& record) const;
  /// Blobs that were read lately are not unpacked again.
  Payload blob(BlobId id) const;

 private:
  [[noreturn]] void fail(const Record& record, std::string_view why) const;

  FileBytes file_;
  std::function<void(std::string_view)> on_damage_;
  BlobIndex blob_numbers_;
  std::vector<Record> blobs_;
  std::unordered_map<RecordType, std::vector<Record>> records_;
  std::vector<Attachment> attachments_;
  std::vector<SubmissionParts> submissions_;

  mutable std::mutex cache_mutex_;
  mutable std::vector<std::shared_ptr<const void>> cache_;  ///< The bytes of each of `blobs_`, or null.
  mutable std::vector<std::size_t> cached_;                 ///< Those that are not null.
  mutable std::size_t cached_size_ = 0;
  mutable std::set<std::size_t> damaged_;  ///< The positions that were told.
};

/// "the record at byte 1234".
std::string describe(const Record& record);

}  // namespace pm4::pm4cap
