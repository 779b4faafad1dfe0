#pragma once

// Where the readers of extension records join the reading of a capture.

#include <functional>
#include <memory>
#include <vector>

#include "trace/capture_file/archive.hpp"
#include "trace/trace.hpp"

namespace pm4::pm4cap {

/// Adds to a submission's contents each time that they are loaded, on any thread. If it throws Error, the
/// submission is shown without its addition.
using ContentsHook = std::function<void(const SubmissionParts&, Contents&)>;

/// Called once, when the rest of `trace` has been read.
std::vector<ContentsHook> open_extensions(const std::shared_ptr<const Archive>& archive, Trace& trace);

}  // namespace pm4::pm4cap
