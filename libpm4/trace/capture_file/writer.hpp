#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trace/capture_file/records.hpp"

struct ZSTD_CCtx_s;

namespace pm4::pm4cap {

/// What a capture file starts with.
std::string file_header();

/// Makes one stream of records, for the caller to append to a file. It does no I/O, and its memory is
/// bounded by what is pending. A payload over kMaxRecordSize throws Error. Not thread-safe.
///
///     write_file(path, file_header() + writer.take());
class Writer {
 public:
  Writer();

  /// Stores bytes, compressed, unless they were stored lately.
  BlobId add_blob(std::string_view bytes);
  /// Stores a record of an extension, compressed. The meaning of `key` is the extension's own.
  void add_record(RecordType type, std::uint64_t key, std::string_view bytes);
  /// Stores a named file, such as a ring or a log.
  void add_attachment(std::string_view name, std::string_view bytes);
  /// Stores a remark that becomes one of Trace::notes.
  void add_note(std::string_view text);

  /// `key` is what Submission::device and add_buffers() call it.
  void add_device(std::uint64_t key, const DeviceRecord& record);
  void add_buffers(std::uint64_t device, std::span<const BufferChange> changes);
  /// Stores the dwords of `roots` and `blocks`, and then `record` with them. Returns its key.
  std::uint64_t add_submission(SubmissionRecord record, std::span<const Root> roots,
                               std::span<const BlockMemory::Block> blocks);
  void add_outcome(std::uint64_t submission, const Outcome& outcome);

  /// A stream relies on no record of another. So whoever writes a record once, and refers to it later,
  /// writes it again when this changes, as it does after a fork.
  StreamId stream() const { return stream_; }
  std::size_t pending_size() const { return pending_.size(); }
  /// The whole records that were made since the last call.
  std::string take();

 private:
  void append(RecordType type, std::uint64_t key, std::string_view bytes, Compression compression);
  StoredDwords add_dwords(DwordView view);

  StreamId stream_;
  std::uint64_t submissions_ = 0;
  std::string pending_;
  std::vector<BlobId> recent_blobs_;  ///< A set-associative cache; each set has its latest first.
  std::shared_ptr<ZSTD_CCtx_s> compressor_;
};

}  // namespace pm4::pm4cap
