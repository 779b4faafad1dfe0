#include <algorithm>
#include <filesystem>

#include <pm4/error.hpp>

#include "analysis/hang/report.hpp"
#include "cli/commands/command.hpp"
#include "cli/commands/console.hpp"
#include "cli/commands/input.hpp"
#include "report/hang/printer.hpp"

namespace pm4::cli {
namespace {

/// The last part of each path, or all of it where two would read the same.
std::vector<std::string> names_of(const std::vector<std::string>& paths) {
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    const std::filesystem::path file{path};
    names.push_back(path == "-" ? "standard input"
                                : (file.has_filename() ? file : file.parent_path()).filename());
  }
  std::vector<std::string> distinct = names;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::count(names, names[i]) > 1 || names[i].starts_with('.')) distinct[i] = paths[i];
  }
  return distinct;
}

class Hang final : public Command {
 public:
  void declare(Options& options) override {
    options.arguments("INPUT", paths_,
                      "In any order: a devcoredump, kernel log, ring file, amdgpu_fence_info, umr listing, "
                      "status registers, waves, RADV hang report or capture");
    input_.declare(options);
    submissions_.declare(options);
    console_.declare(options);
    options.examples(
        "  pm4 hang devcoredump.txt kernel.log\n"
        "  journalctl -k -b -1 | pm4 hang -\n"
        "  pm4 hang ~/radv_dumps_4242_2026.01.31_12.00.00\n"
        "  pm4 hang devcoredump.txt kernel.log run.pm4cap");
  }

  int run() override {
    if (paths_.empty()) throw Error{"hang needs at least one INPUT, such as a devcoredump or a kernel log"};
    std::ranges::sort(paths_);
    paths_.erase(std::ranges::unique(paths_).begin(), paths_.end());

    std::vector<Session> sessions;
    for (Trace& trace : open_readable(paths_, input_.open_options(), print_note))
      sessions.push_back(begin_session(std::move(trace)));
    const std::vector<std::string> names = names_of(paths_);
    std::vector<HangInput> inputs;
    inputs.reserve(sessions.size());
    bool has_capture = false;
    for (std::size_t i = 0; i < sessions.size(); ++i) {
      const std::vector<Submission>& all = sessions[i].trace().submissions();
      const bool is_capture = !all.empty() && (all[0].context || all[0].frame);
      has_capture |= is_capture;
      inputs.push_back({names[i], &sessions[i], is_capture ? submissions_.in(sessions[i]) : Range{}});
    }
    if (submissions_.is_given() && !has_capture)
      throw Error{
          "--submissions and --frames say where in a capture to look, but no input is a program's capture"};
    const HangReport report = analyse_hang(inputs);
    console_.write(
        [&](Output& out) { (console_.is_json() ? write_hang_json : write_hang_text)(out, report, inputs); });
    return kDone;
  }

 private:
  std::vector<std::string> paths_;
  InputOptions input_;
  SubmissionRange submissions_;
  Console console_;
};

const Registration<Hang> kHang{"hang", "Say where the GPU hung, from dumps, logs and captures"};

}  // namespace
}  // namespace pm4::cli
