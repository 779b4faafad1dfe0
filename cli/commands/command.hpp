#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace pm4::cli {

/// Exit statuses.
inline constexpr int kDone = 0;
inline constexpr int kFoundProblem = 1;
inline constexpr int kBadInput = 2;

/// One option or positional argument. Parsing, the help, the man page and completion all work from these.
struct Option {
  using Words = std::vector<std::string_view>;
  using Target = std::variant<bool*, std::string*, std::optional<std::uint64_t>*, std::vector<std::string>*>;

  std::string names;  ///< "--brief", "-o,--output" or, for a positional argument, "INPUT".
  std::string value;  ///< The word that stands for the value. FILE, DIR and PROGRAM are completed as such.
  std::string help;
  Target target;
  Words choices;  ///< If there are any, no other value is accepted.
  std::function<Words()> suggestions;
  bool splits_at_commas = true;  ///< If it is repeated.

  bool is_positional() const { return !names.starts_with('-'); }
  bool is_repeated() const { return std::holds_alternative<std::vector<std::string>*>(target); }
  /// Gives the target a value, which a flag ignores. Throws Error if it does not fit.
  void set(const std::string& word) const;
  /// Values for completion to offer. Without them, a positional argument is taken for a file.
  void suggests(std::function<Words()> words) { suggestions = std::move(words); }
};

/// What a command takes. It keeps CLI11, which is slow to compile, in one file.
class Options {
 public:
  Option& flag(const char* names, bool& target, const char* help);
  Option& text(const char* names, const char* value, std::string& target, const char* help);
  Option& number(const char* names, const char* value, std::optional<std::uint64_t>& target,
                 const char* help);
  /// May be given many times, or with commas.
  Option& list(const char* names, const char* value, std::vector<std::string>& target, const char* help);
  /// One of `choices`, in any letter case.
  Option& choice(const char* names, const Option::Words& choices, std::string& target, const char* help);
  /// A required positional argument.
  Option& argument(const char* name, std::string& target, const char* help);
  /// Any number of positional arguments, those after `--` included.
  Option& arguments(const char* name, std::vector<std::string>& target, const char* help);
  /// Shown at the end of the command's help.
  void examples(const char* text) { examples_ = text; }

  const std::vector<Option>& all() const { return all_; }
  const std::string& examples() const { return examples_; }

 private:
  Option& add(const char* names, const char* value, Option::Target target, const char* help);

  std::vector<Option> all_;
  std::string examples_;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;
  /// Returns the exit status. An Error that it throws is printed, and gives kBadInput.
  virtual int run() = 0;
};

struct CommandEntry {
  std::string_view name;
  std::string_view summary;
  std::function<std::unique_ptr<Command>()> make;
};

/// A command with its options, whose targets are in it.
struct DeclaredCommand {
  explicit DeclaredCommand(const CommandEntry& of) : entry(&of), command(of.make()) {
    command->declare(options);
  }

  const CommandEntry* entry;
  std::unique_ptr<Command> command;
  Options options;
};

/// Sorted by name.
const std::vector<CommandEntry>& commands();
/// Null if there is none.
const CommandEntry* find_command(std::string_view name);
void register_command(CommandEntry entry);

/// Each command's file defines one of these, so that a command left out of the build is simply absent.
template <class T>
struct Registration {
  Registration(std::string_view name, std::string_view summary) {
    register_command({name, summary, [] { return std::make_unique<T>(); }});
  }
};

}  // namespace pm4::cli
