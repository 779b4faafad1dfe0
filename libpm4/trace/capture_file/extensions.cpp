#include "trace/capture_file/extensions.hpp"

namespace pm4::pm4cap {

std::vector<ContentsHook> open_extensions(const std::shared_ptr<const Archive>& /*archive*/,
                                          Trace& /*trace*/) {
  return {};
}

}  // namespace pm4::pm4cap
