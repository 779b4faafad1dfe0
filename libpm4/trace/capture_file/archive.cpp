#include "trace/capture_file/archive.hpp"

#include <pm4/error.hpp>

#include "trace/capture_file/compression.hpp"

namespace pm4::pm4cap {
namespace {

constexpr std::size_t kCacheSize = std::size_t{16} << 20;
constexpr std::size_t kCacheEntryCost = 128;

}  // namespace

std::string describe(const Record& record) { return "the record at byte " + std::to_string(record.position); }

void Archive::add(const Record& record) {
  if (record.header.type == RecordType::Blob) {
    blobs_.emplace(record.header.key, record);
  } else {
    records_[record.header.type].push_back(record);
  }
}

const std::vector<Record>& Archive::records(RecordType type) const {
  static const std::vector<Record> kNone;
  const auto found = records_.find(type);
  return found == records_.end() ? kNone : found->second;
}

const Record* Archive::find_blob(BlobId id) const {
  const auto found = blobs_.find(id);
  return found == blobs_.end() ? nullptr : &found->second;
}

Payload Archive::unpack(const Record& record) const {
  const auto fail = [&](const char* why) { return Error{file_.name + ": " + describe(record) + why}; };
  if (!record.is_intact()) throw fail(" fails its checksum");
  const std::size_t size = record.header.size;
  const std::shared_ptr<char[]> bytes = std::make_unique_for_overwrite<char[]>(size);
  if (!decompress(record.header.compression, record.stored, {bytes.get(), size})) {
    throw fail(" does not unpack to the size that it claims");
  }
  return {{bytes.get(), size}, bytes};
}

Payload Archive::blob(BlobId id) const {
  {
    const std::lock_guard lock{cache_mutex_};
    if (const auto cached = cache_.find(id); cached != cache_.end()) return cached->second;
  }
  const Record* const record = find_blob(id);
  if (record == nullptr) throw Error{file_.name + ": a record that it refers to is damaged or absent"};
  Payload payload = unpack(*record);

  const std::lock_guard lock{cache_mutex_};
  if (cached_size_ > kCacheSize) {
    // What is still in use costs nothing to keep, and the next submission often has it too.
    std::erase_if(cache_, [](const auto& entry) { return entry.second.owner.use_count() == 1; });
    cached_size_ = 0;
  }
  cache_.emplace(id, payload);
  cached_size_ += payload.bytes.size() + kCacheEntryCost;
  return payload;
}

}  // namespace pm4::pm4cap
