#include "import/streams.hpp"

namespace pm4 {
namespace {

Trace read_raw(const FileBytes& input, const OpenOptions& /*options*/) {
  return trace_of_stream(dwords_of(input));
}

}  // namespace

std::vector<Format> stream_formats() {
  return {{.name = kRawFormat, .description = "raw dwords", .read = read_raw}};
}

}  // namespace pm4
