#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/range.hpp"
#include "trace/trace.hpp"

namespace pm4 {

/// From the first to the last submission of `within` that is of the frames in a text such as "2-4". `on_note`
/// is told if some between them are of other frames. Throws Error if there is none.
Range submissions_of_frames(const Trace& trace, const std::string& frames, Range within,
                            const std::function<void(std::string_view)>& on_note);

}  // namespace pm4
