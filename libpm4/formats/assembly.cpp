#include "formats/assembly.hpp"

#include <utility>

#include "formats/assembly_sections.hpp"
#include "formats/input/lines.hpp"
#include "formats/input/scanner.hpp"
#include "support/text.hpp"

namespace pm4 {
namespace {

bool starts_as_assembly(std::string_view bytes) { return is_text(bytes) && looks_like_assembly(bytes); }

/// The directives that a text starts with, so that it is found under a title too.
bool is_opening_line(std::string_view line) {
  const std::string_view word = Scanner{line}.word();
  return equal_ignoring_case(word, ".pm4s") || equal_ignoring_case(word, ".gpu");
}

bool is_comment(std::string_view line) { return line.empty() || line[0] == '#' || line.starts_with("//"); }

/// Without the marks of pasting and any title, and with each line where it was.
std::string clean_text_of(const FileBytes& input, std::vector<std::string>& notes) {
  std::string text;
  std::string title;
  std::size_t line = 1;
  bool has_opened = false;
  for (LineReader lines{input}; lines.next();) {
    text.append(lines.number() - std::exchange(line, lines.number()), '\n');
    if (!has_opened && is_opening_line(lines.text())) {
      has_opened = true;
      if (!title.empty() && !looks_like_assembly(text)) {
        notes.push_back(title + ": left out the text above line " + std::to_string(line) + " as a title");
        text.assign(line - 1, '\n');
      }
    }
    if (title.empty() && !is_comment(trim(lines.text()))) title = lines.place();
    text += lines.text();
  }
  return text;
}

Trace read_assembly(const FileBytes& input, const OpenOptions& options) {
  Trace trace;
  add_sections(trace, assemble_input(input, options, trace.notes), options, input.name);
  return trace;
}

}  // namespace

Assembly assemble_input(const FileBytes& input, const OpenOptions& options, std::vector<std::string>& notes) {
  return assemble_sections(clean_text_of(input, notes),
                           {.name = input.name, .gpu = options.gpu, .queue = options.queue});
}

Format assembly_format() {
  return {.name = "asm",
          .description = "assembly text",
          .claims_bytes = starts_as_assembly,
          .claims_line = is_opening_line,
          .read = read_assembly};
}

}  // namespace pm4
