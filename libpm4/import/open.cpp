#include "import/open.hpp"

#include <sys/stat.h>

#include "import/format.hpp"
#include "import/infer.hpp"
#include "import/mesa/mesa.hpp"

namespace pm4 {
namespace {

Trace import_path(const std::string& path, const OpenOptions& options, std::string& name) {
  struct stat status{};
  if (path != "-" && stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    name = path;
    return read_radv_report(path, options);
  }
  const FileBytes input = map_file(path);
  name = input.name;
  return import_bytes(input, options);
}

}  // namespace

Trace open_trace(const std::string& path, const OpenOptions& options) {
  return std::move(open_traces({path}, options).front());
}

std::vector<Trace> open_traces(const std::vector<std::string>& paths, const OpenOptions& options) {
  std::vector<Trace> traces;
  std::vector<std::string> names(paths.size());
  std::optional<Gpu> named;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    traces.push_back(import_path(paths[i], options, names[i]));
    for (const Device& device : traces.back().devices) {
      if (!named && device.gpu_origin == Origin::Input) named = device.gpu;
    }
  }
  for (std::size_t i = 0; i < paths.size(); ++i) {
    for (Device& device : traces[i].devices) {
      if (!named || paths.size() == 1 || device.gpu_origin != Origin::Unknown) continue;
      device.gpu = *named;
      device.gpu_origin = Origin::User;
    }
    settle_targets(traces[i], options, names[i]);
  }
  return traces;
}

Trace open_trace(const FileBytes& input, const OpenOptions& options) {
  Trace trace = import_bytes(input, options);
  settle_targets(trace, options, input.name);
  return trace;
}

}  // namespace pm4
