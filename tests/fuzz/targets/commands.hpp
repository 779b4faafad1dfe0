#pragma once

#include <span>
#include <string>
#include <string_view>

namespace pm4::fuzz {

/// Runs a command of `pm4` in this process, and checks what it prints. `line` is its name and options, such
/// as "state --at=draw:0 --brief", and `arguments` are its positional ones.
void run_command(std::string_view line, std::span<const std::string> arguments);

/// Checks that text holds only UTF-8, and no control character that a terminal would obey.
void expect_harmless(std::string_view text);
/// Checks too that each line is one object, with its strings and brackets closed.
void expect_json_lines(std::string_view text);

}  // namespace pm4::fuzz
