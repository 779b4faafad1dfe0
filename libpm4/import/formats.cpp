#include "import/kernel/formats.hpp"
#include "import/format.hpp"
#include "import/streams.hpp"
#include "trace/capture_file/reader.hpp"

namespace pm4 {

std::span<const Format> formats() {
  static const std::vector<Format> all = [] {
    std::vector<Format> list;
    const auto add = [&](const std::vector<Format>& more) {
      list.insert(list.end(), more.begin(), more.end());
    };
    add({{.name = "pm4cap",
          .description = "a capture",
          .claims_bytes = is_capture,
          .read = [](const FileBytes& input, const OpenOptions&) { return read_capture(input); }}});
    add(kernel_formats());
    // Bare dwords have no mark of their own, so they come last.
    add(stream_formats());
    return list;
  }();
  return all;
}

}  // namespace pm4
