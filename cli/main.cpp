#include <algorithm>
#include <exception>
#include <span>

#include <CLI/CLI.hpp>

#include <pm4/error.hpp>

#include "cli/commands/command.hpp"
#include "cli/commands/completion.hpp"
#include "cli/commands/console.hpp"
#include "cli/commands/help.hpp"
#include "cli/commands/output_file.hpp"
#include "support/file.hpp"
#include "support/suggest.hpp"

namespace pm4::cli {
namespace {

using Words = std::span<const std::string_view>;

void add_option(CLI::App& app, const Option& option) {
  if (bool* const* const flag = std::get_if<bool*>(&option.target)) {
    app.add_flag(option.names, **flag);
    return;
  }
  const CLI::callback_t store_all = [&option](const CLI::results_t& values) {
    for (const std::string& value : values) option.set(value);
    return true;
  };
  CLI::Option* const added = app.add_option(option.names, store_all, "")->type_name(option.value);
  if (!option.is_repeated()) {
    added->required(option.is_positional());
  } else if (option.is_positional()) {
    added->expected(0, -1)->allow_extra_args();
  } else {
    added->take_all()->delimiter(option.splits_at_commas ? ',' : '\0');
  }
}

void parse(const Options& options, Words words) {
  CLI::App app;
  const Option* rest = nullptr;
  for (const Option& option : options.all()) {
    add_option(app, option);
    if (option.is_positional() && option.is_repeated()) rest = &option;
  }
  // What follows `--` bypasses CLI11, which would split a word such as "[a,b]".
  const auto end = rest != nullptr ? std::ranges::find(words, "--") : words.end();
  std::vector<std::string> reversed{std::reverse_iterator{end}, words.rend()};
  app.parse(reversed);
  if (end == words.end()) return;
  for (const std::string_view word : Words{end + 1, words.end()}) rest->set(std::string{word});
}

/// An error may have several lines of its own, so those of a word that it quotes are told apart here.
std::string with_words_escaped(std::string message, Words words) {
  for (const std::string_view word : words) {
    if (word.find('\n') == std::string_view::npos) continue;
    const std::string escaped = render([word](Output& out) { out << UserText{word}; });
    for (std::size_t at = 0; (at = message.find(word, at)) != std::string::npos;)
      message.replace(at, word.size(), escaped);
  }
  return message;
}

template <class Write>
int answer(const Write& write) {
  Console{}.print(render(write));
  return kDone;
}

int run_command(std::string_view name, Words words) {
  const CommandEntry* const entry = find_command(name);
  if (entry == nullptr) {
    if (name == "capture") throw Error{"this pm4 was built without capture (PM4_CAPTURE=OFF)"};
    Option::Words names;
    for (const CommandEntry& each : commands()) names.push_back(each.name);
    throw Error{"there is no command '" + std::string{name} + "'" + did_you_mean(name, names) +
                "\nRun 'pm4 --help' for the list."};
  }
  const DeclaredCommand declared{*entry};
  try {
    parse(declared.options, words);
  } catch (const CLI::CallForHelp&) {
    return answer([&](Output& out) { write_help(out, declared); });
  } catch (const CLI::ParseError& error) {
    throw Error{std::string{error.what()} + "\nRun 'pm4 " + std::string{name} + " --help' for its options."};
  }
  return declared.command->run();
}

int run(Words words) {
  if (words.empty()) {
    answer(write_usage);
    return kBadInput;
  }
  const std::string_view first = words[0];
  const Words rest = words.subspan(1);
  if (first == "--version") return answer([](Output& out) { out << "pm4 " PM4_VERSION "\n"; });
  if (first == "--help" || first == "-h" || first == "help") {
    return rest.empty() ? answer(write_usage) : run_command(rest[0], Option::Words{"--help"});
  }
  // These two serve the files in packaging/, and are no part of the command line that stays compatible.
  if (first == "__manual") return answer(write_manual);
  if (first == "__complete") return answer([&](Output& out) { write_completions(out, rest); });
  return run_command(first, rest);
}

}  // namespace
}  // namespace pm4::cli

int main(int argc, char** argv) {
  const std::vector<std::string_view> words{argv + std::min(argc, 1), argv + argc};
  try {
    pm4::exit_if_input_shrinks("pm4: error: ", pm4::cli::remove_draft);
    return pm4::cli::run(words);
  } catch (const pm4::cli::OutputClosed&) {
    return pm4::cli::kDone;
  } catch (const std::bad_alloc&) {
    pm4::cli::print_error("out of memory");
    return pm4::cli::kBadInput;
  } catch (const std::exception& error) {
    pm4::cli::print_error(pm4::cli::with_words_escaped(error.what(), words));
    return pm4::cli::kBadInput;
  }
}
