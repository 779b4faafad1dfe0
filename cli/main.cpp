#include <algorithm>
#include <exception>
#include <span>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "codec/suggest.hpp"
#include "codec/text.hpp"

namespace pm4::cli {

std::vector<CommandEntry>& commands() {
  static std::vector<CommandEntry> entries;
  return entries;
}

namespace {

class Cli11Options final : public Options {
 public:
  explicit Cli11Options(CLI::App& app) : app_(app) {}

  void flag(const char* names, bool& target, const char* help) override {
    app_.add_flag(names, target, help);
  }
  void text(const char* names, const char* value, std::string& target, const char* help) override {
    app_.add_option(names, target, help)->type_name(value);
  }
  void number(const char* names, const char* value, std::optional<std::uint64_t>& target,
              const char* help) override {
    const auto parse = [&target](const CLI::results_t& words) {
      return (target = parse_number(words[0])).has_value();
    };
    app_.add_option(names, parse, help)->type_name(value);
  }
  void list(const char* names, const char* value, std::vector<std::string>& target,
            const char* help) override {
    app_.add_option(names, target, help)->type_name(value)->delimiter(',')->allow_extra_args(false);
  }
  void choice(const char* names, const std::vector<std::string_view>& choices, std::string& target,
              const char* help) override {
    const std::vector<std::string> words{choices.begin(), choices.end()};
    app_.add_option(names, target, help)
        ->type_name(fmt::format("{}", fmt::join(words, "|")))
        ->transform(CLI::IsMember(words, CLI::ignore_case).description(""));
  }
  void argument(const char* name, std::string& target, const char* help) override {
    app_.add_option(name, target, help)->type_name("")->required();
  }
  void arguments(const char* name, std::vector<std::string>& target, const char* help) override {
    app_.add_option(name, target, help)->type_name("");
    arguments_ = &target;
  }
  void examples(const char* text) override { app_.footer(std::string{"Examples:\n"} + text); }

  /// What follows `--` bypasses CLI11, which would split a word such as "[a,b]".
  void parse(std::span<char*> words) {
    const auto end = arguments_ != nullptr ? std::ranges::find(words, std::string_view{"--"}) : words.end();
    app_.parse(static_cast<int>(end - words.begin()), words.data());
    if (end != words.end()) arguments_->insert(arguments_->end(), end + 1, words.end());
  }

 private:
  CLI::App& app_;
  std::vector<std::string>* arguments_ = nullptr;
};

void print_usage(Output& out) {
  out << "Capture, decode, encode and inspect AMD PM4 command streams.\n\n"
         "Usage: pm4 COMMAND [OPTIONS]\n\nCommands:\n";
  for (const CommandEntry& entry : commands()) {
    const std::uint64_t start = out.position();
    (out << "  " << entry.name).pad_to(start + 13) << entry.summary << '\n';
  }
  out << "\nRun 'pm4 COMMAND --help' for a command's options, or 'pm4 --version'.\n";
}

int run_command(const CommandEntry& entry, int argc, char** argv) {
  CLI::App app{std::string{entry.summary}, "pm4 " + std::string{entry.name}};
  const std::unique_ptr<Command> command = entry.make();
  Cli11Options options{app};
  command->declare(options);
  try {
    options.parse({argv, static_cast<std::size_t>(argc)});
  } catch (const CLI::CallForHelp&) {
    Console{}.print(app.help());
    return kDone;
  } catch (const CLI::ParseError& error) {
    print_error(std::string{error.what()} + "\nRun '" + app.get_name() + " --help' for its options.");
    return kBadInput;
  }
  return command->run();
}

int run(int argc, char** argv) {
  std::ranges::sort(commands(), {}, &CommandEntry::name);
  const std::string_view name = argc > 1 ? argv[1] : "--help";
  if (name == "--version") {
    Console{}.print("pm4 " PM4_VERSION "\n");
    return kDone;
  }
  if (name == "--help" || name == "-h" || name == "help") {
    Console{}.print(render(print_usage));
    return argc > 1 ? kDone : kBadInput;
  }
  std::vector<std::string_view> names;
  for (const CommandEntry& entry : commands()) {
    if (entry.name == name) return run_command(entry, argc - 1, argv + 1);
    names.push_back(entry.name);
  }
  print_error("there is no command '" + std::string{name} + "'" + did_you_mean(name, names) +
              "\nRun 'pm4 --help' for the list.");
  return kBadInput;
}

}  // namespace
}  // namespace pm4::cli

int main(int argc, char** argv) {
  try {
    return pm4::cli::run(argc, argv);
  } catch (const pm4::cli::OutputClosed&) {
    return pm4::cli::kDone;
  } catch (const std::exception& error) {
    pm4::cli::print_error(error.what());
    return pm4::cli::kBadInput;
  }
}
