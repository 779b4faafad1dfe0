#include "trace/capture_file/format.hpp"

#include <xxhash.h>

namespace pm4::pm4cap {

std::uint64_t hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::uint64_t RecordHeader::compute_header_checksum() const {
  return XXH3_64bits(this, offsetof(RecordHeader, header_checksum));
}

}  // namespace pm4::pm4cap
