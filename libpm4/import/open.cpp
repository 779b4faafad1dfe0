#include "import/open.hpp"

namespace pm4 {

Trace open_trace(const std::string& path, const OpenOptions& options) {
  return open_trace(map_file(path), options);
}

Trace open_trace(const FileBytes& input, const OpenOptions& options) {
  const std::span dwords{reinterpret_cast<const std::uint32_t*>(input.bytes.data()), input.bytes.size() / 4};
  const Gpu gpu = options.gpu.value_or(Generation::Gfx10_3);
  Trace trace =
      trace_of_stream({{dwords}, input.owner}, Target{gpu.generation, options.queue.value_or(Queue::Gfx)});
  trace.devices[0].gpu = gpu;
  trace.format = "raw";
  return trace;
}

std::vector<std::string_view> input_formats() { return {"raw"}; }

}  // namespace pm4
