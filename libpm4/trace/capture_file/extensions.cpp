#include "trace/capture_file/extensions.hpp"

#include "trace/vulkan/recording.hpp"
#include "trace/vulkan/stored.hpp"

namespace pm4::pm4cap {

std::vector<ContentsHook> open_extensions(const std::shared_ptr<const Archive>& archive, Trace& trace) {
  if (archive->records(vulkan::stored::kSchema).empty()) return {};
  trace.vulkan = std::make_shared<const vulkan::Recording>(archive, trace.notes);
  return {[recording = trace.vulkan](const SubmissionParts& parts, Contents& contents) {
    contents.vulkan = recording->load(parts.submission);
  }};
}

}  // namespace pm4::pm4cap
