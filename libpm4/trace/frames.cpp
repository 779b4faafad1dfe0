#include "trace/frames.hpp"

#include <algorithm>
#include <optional>

#include <pm4/error.hpp>

#include "support/text.hpp"

namespace pm4 {

Range submissions_of_frames(const Trace& trace, const std::string& frames, Range within,
                            const std::function<void(std::string_view)>& on_note) {
  const Range wanted = parse_range(frames);
  std::optional<Range> present;
  std::optional<Range> found;
  std::uint64_t count = 0;
  for (std::uint64_t i = within.first; i < trace.submissions().size() && i <= within.last; ++i) {
    const std::optional<std::uint64_t> frame = trace.submissions()[i].frame;
    if (!frame) continue;
    const Range so_far = present.value_or(Range{*frame, *frame});
    present = Range{std::min(so_far.first, *frame), std::max(so_far.last, *frame)};
    if (!wanted.contains(*frame)) continue;
    found = Range{found ? found->first : i, i};
    ++count;
  }
  if (!found) {
    const bool is_all = within.first == 0 && within.last == Range{}.last;
    throw Error{
        "--frames " + frames +
        " selects nothing: " + (is_all ? "the input has " : "those submissions have ") +
        (present ? "frames from " + std::to_string(present->first) + " to " + std::to_string(present->last)
                 : "no frames; use --submissions")};
  }
  if (const std::uint64_t others = found->last - found->first + 1 - count; others != 0) {
    on_note("--frames " + frames + " also takes " + counted(others, "submission") +
            " of other frames, which another thread or process made in between");
  }
  return *found;
}

}  // namespace pm4
