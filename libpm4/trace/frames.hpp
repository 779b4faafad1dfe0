#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "support/range.hpp"
#include "trace/trace.hpp"

namespace pm4 {

/// Each process counts its own frames. All that has no frame is one.
struct FrameId {
  std::optional<std::uint32_t> process;
  std::optional<std::uint64_t> number;

  friend auto operator<=>(const FrameId&, const FrameId&) = default;
};

inline FrameId frame_of(const Trace& trace, std::size_t submission) {
  return {trace.device_of(submission).pid, trace.submissions()[submission].frame};
}

/// From the first to the last submission of `within` that is of the frames in a text such as "2-4". `on_note`
/// is told if some between them are of other frames. Throws Error if there is none.
Range submissions_of_frames(const Trace& trace, const std::string& frames, Range within,
                            const std::function<void(std::string_view)>& on_note);

}  // namespace pm4
