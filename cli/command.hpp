#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pm4::cli {

/// Exit statuses.
inline constexpr int kDone = 0;
inline constexpr int kFoundProblem = 1;
inline constexpr int kBadInput = 2;

/// What a command takes. It keeps CLI11, which is slow to compile, in one file.
///
/// `names` is "--brief", "-o,--output" or, for a positional argument, "INPUT". `value` is the word that
/// stands for the value in the help.
class Options {
 public:
  virtual ~Options() = default;

  virtual void flag(const char* names, bool& target, const char* help) = 0;
  virtual void text(const char* names, const char* value, std::string& target, const char* help) = 0;
  virtual void number(const char* names, const char* value, std::optional<std::uint64_t>& target,
                      const char* help) = 0;
  /// May be given many times, or with commas.
  virtual void list(const char* names, const char* value, std::vector<std::string>& target,
                    const char* help) = 0;
  /// One of `choices`, in any letter case.
  virtual void choice(const char* names, const std::vector<std::string_view>& choices, std::string& target,
                      const char* help) = 0;
  /// A required positional argument.
  virtual void argument(const char* name, std::string& target, const char* help) = 0;
  /// Any number of positional arguments, those after `--` included.
  virtual void arguments(const char* name, std::vector<std::string>& target, const char* help) = 0;
  /// Shown at the end of the command's help.
  virtual void examples(const char* text) = 0;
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

std::vector<CommandEntry>& commands();

/// Each command's file defines one of these, so that a command left out of the build is simply absent.
template <class T>
struct Registration {
  Registration(std::string_view name, std::string_view summary) {
    commands().push_back({name, summary, [] { return std::make_unique<T>(); }});
  }
};

}  // namespace pm4::cli
