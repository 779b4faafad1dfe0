#include "import/open.hpp"

#include "import/format.hpp"

namespace pm4 {

Trace open_trace(const std::string& path, const OpenOptions& options) {
  return open_trace(map_file(path), options);
}

Trace open_trace(const FileBytes& input, const OpenOptions& options) {
  Trace trace = import_bytes(input, options);
  for (Device& device : trace.devices) device.gpu = options.gpu.value_or(device.gpu);
  for (std::size_t i = 0; options.queue && i < trace.submissions().size(); ++i) {
    trace.submission(i).engine = engine_of(*options.queue);
  }
  return trace;
}

}  // namespace pm4
