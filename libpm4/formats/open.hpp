#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input/format.hpp"

namespace pm4 {

/// Opens a file, a hang-report folder or "-". In the result, no GPU or queue has an unknown origin, and
/// each guess has a note. Throws Error.
Trace open_trace(const std::string& path, const OpenOptions& options = {});
/// The same for bytes that are at hand, such as the clipboard's.
Trace open_trace(const FileBytes& input, const OpenOptions& options = {});
/// Opens several inputs from one machine. One that does not name its GPU gets that of one that does.
std::vector<Trace> open_traces(const std::vector<std::string>& paths, const OpenOptions& options = {});
/// The same for all that a wildcard finds. Each file that cannot be read is taken out of `paths`, and
/// `on_left_out` is told why. Throws Error if a path names nothing, or if none is left.
std::vector<Trace> open_readable(std::vector<std::string>& paths, const OpenOptions& options,
                                 const std::function<void(std::string_view)>& on_left_out);

/// The bytes of a file or of "-". It refuses the files of debugfs that act when read, and gives up on a pipe
/// as soon as that has brought more text than is allowed.
FileBytes map_input(const std::string& path, const OpenOptions& options = {});

/// Takes the words of --memory (ADDRESS=FILE) and --map (ADDRESS+BYTES), and maps the files. Throws Error.
void add_memory_options(OpenOptions& options, std::span<const std::string> memory,
                        std::span<const std::string> mapped);

/// Every format. Where several claim an input, the first wins.
std::span<const Format> formats();

/// Unzips, recognises and reads, but settles nothing: for an input that lies inside another.
Trace import_bytes(const FileBytes& input, const OpenOptions& options = {});

std::vector<std::string_view> input_formats();

}  // namespace pm4
