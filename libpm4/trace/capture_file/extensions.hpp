#pragma once

// Where the readers of extension records join the reading of a capture.

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "trace/capture_file/archive.hpp"
#include "trace/trace.hpp"

namespace pm4::pm4cap {

/// What extensions stored with one submission.
struct SubmissionParts {
  std::size_t submission = 0;  ///< Its index in the trace.
  StreamId stream = 0;
  std::vector<Part> parts;
};

/// Adds to a submission's contents each time that they are loaded, on any thread. If it throws Error, the
/// submission is shown without its addition.
using ContentsHook = std::function<void(const SubmissionParts&, Contents&)>;

/// Called once, when `trace` has its devices and before it gets its submissions.
std::vector<ContentsHook> open_extensions(const std::shared_ptr<const Archive>& archive, Trace& trace);

}  // namespace pm4::pm4cap
