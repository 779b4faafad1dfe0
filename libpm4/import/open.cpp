#include "import/open.hpp"

#include <sys/stat.h>

#include "import/format.hpp"
#include "import/infer.hpp"
#include "import/mesa/mesa.hpp"

namespace pm4 {

Trace open_trace(const std::string& path, const OpenOptions& options) {
  struct stat status{};
  if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) {
    return open_trace(map_file(path), options);
  }
  Trace trace = read_radv_report(path, options);
  settle_targets(trace, options, path);
  return trace;
}

Trace open_trace(const FileBytes& input, const OpenOptions& options) {
  Trace trace = import_bytes(input, options);
  settle_targets(trace, options, input.name);
  return trace;
}

}  // namespace pm4
