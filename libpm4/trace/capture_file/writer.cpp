#include "trace/capture_file/writer.hpp"

#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "trace/capture_file/fields.hpp"
#include "trace/file.hpp"

namespace pm4::pm4cap {
namespace {

constexpr std::size_t kCacheSets = 1 << 14;
constexpr std::size_t kCacheWays = 8;
constexpr int kCompressionLevel = 1;
constexpr std::size_t kChangesPerRecord = 1 << 16;

StreamId random_stream() {
  StreamId id = 0;
  if (getentropy(&id, sizeof id) != 0) throw_system_error("cannot get a random number");
  return id;
}

}  // namespace

std::string file_header() { return std::string{kMagic} += bytes_of(std::span{&kVersion, 1}); }

Writer::Writer()
    : stream_(random_stream()),
      recent_blobs_(kCacheSets * kCacheWays),
      compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!compressor_) throw std::bad_alloc{};
}

void Writer::append(RecordType type, std::uint64_t key, std::string_view bytes, Compression compression) {
  if (bytes.size() > kMaxRecordSize) {
    throw Error{"a record of " + std::to_string(bytes.size()) + " bytes is over the limit of 256 MiB"};
  }
  std::string_view stored = bytes;
  std::unique_ptr<char[]> packed;
  if (compression == Compression::Zstd) {
    // With no more room than the bytes themselves take, zstd fails where it would gain nothing.
    packed = std::make_unique_for_overwrite<char[]>(bytes.size());
    const std::size_t size = ZSTD_compressCCtx(compressor_.get(), packed.get(), bytes.size(), bytes.data(),
                                               bytes.size(), kCompressionLevel);
    if (ZSTD_isError(size) != 0) {
      compression = Compression::None;
    } else {
      stored = {packed.get(), size};
    }
  }
  RecordHeader header{.type = type,
                      .compression = compression,
                      .stored_size = static_cast<std::uint32_t>(stored.size()),
                      .size = static_cast<std::uint32_t>(bytes.size()),
                      .stream = stream_,
                      .key = key,
                      .checksum = hash(stored)};
  std::memcpy(header.marker, kRecordMarker.data(), sizeof header.marker);
  header.header_checksum = header.compute_header_checksum();
  pending_ += bytes_of(std::span{&header, 1});
  pending_ += stored;
}

BlobId Writer::add_blob(std::string_view bytes) {
  const BlobId id = hash(bytes);
  const std::span set = std::span{recent_blobs_}.subspan(id % kCacheSets * kCacheWays, kCacheWays);
  auto way = std::ranges::find(set, id);
  if (way == set.end()) {
    append(RecordType::Blob, id, bytes, Compression::Zstd);
    *--way = id;
  }
  std::rotate(set.begin(), way, way + 1);
  return id;
}

void Writer::add_record(RecordType type, std::uint64_t key, std::string_view bytes) {
  append(type, key, bytes, Compression::Zstd);
}

void Writer::add_attachment(std::string_view name, std::string_view bytes) {
  append(RecordType::Attachment, add_blob(bytes), FieldWriter{}.text(name).bytes(), Compression::None);
}

void Writer::add_note(std::string_view text) {
  append(RecordType::Note, 0, FieldWriter{}.text(text).bytes(), Compression::None);
}

void Writer::add_device(std::uint64_t key, const DeviceRecord& record) {
  append(RecordType::Device, key, encode(record), Compression::None);
}

void Writer::add_buffers(std::uint64_t device, std::span<const BufferChange> changes) {
  for (std::size_t first = 0; first < changes.size(); first += kChangesPerRecord) {
    const auto some = changes.subspan(first, std::min(kChangesPerRecord, changes.size() - first));
    append(RecordType::Buffers, device, encode(some), Compression::None);
  }
}

StoredDwords Writer::add_dwords(DwordView view) {
  StoredDwords stored{add_blob(bytes_of(view.dwords))};
  if (view.unknown != nullptr) stored.unknown = add_blob(bytes_of(std::span{view.unknown, view.size()}));
  return stored;
}

std::uint64_t Writer::add_submission(SubmissionRecord record, std::span<const Root> roots,
                                     std::span<const BlockMemory::Block> blocks) {
  for (const Root& root : roots) {
    record.roots.push_back({root, root.dwords ? std::optional{add_dwords(root.dwords->view)} : std::nullopt});
  }
  for (const BlockMemory::Block& block : blocks) {
    record.blocks.push_back({block.vmid, block.va, add_dwords(block.dwords.view)});
  }
  append(RecordType::Submission, submissions_, encode(record), Compression::None);
  return submissions_++;
}

void Writer::add_outcome(std::uint64_t submission, const Outcome& outcome) {
  append(RecordType::Outcome, submission, encode(outcome), Compression::None);
}

std::string Writer::take() { return std::exchange(pending_, {}); }

}  // namespace pm4::pm4cap
