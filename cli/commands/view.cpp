#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include <pm4/error.hpp>

#include "analysis/state/point.hpp"
#include "cli/commands/command.hpp"
#include "cli/commands/input.hpp"

namespace pm4::cli {
namespace {

class ViewCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.arguments(
        "INPUT", paths_,
        "A capture, a dump, raw or hex dwords, or - for standard input. Several are the evidence of "
        "one hang");
    options_.declare(options);
    options.text("--at", "POINT", point_, (std::string{"What to select: "} + kPointForms).c_str());
    options.text("--frames", "RANGE", frames_, "Select the first submission of these frames");
    options.list("--panel", "NAME", panels_, "Bring these panels to the front");
    options.choice("--theme", {"light", "dark"}, theme_, "The colours of the window");
    options.text("--size", "WxH", size_, "The size of the window, such as 1366x768");
    options.text("--screenshot", "FILE", screenshot_, "Save the loaded window as a PNG, and exit");
    options.examples(
        "  pm4 view cube.pm4cap\n"
        "  pm4 view cube.pm4cap --at draw:5\n"
        "  pm4 view devcoredump.txt kernel.log run.pm4cap\n"
        "  pm4 view ib.bin --gpu navi21");
  }

  int run() override {
    const std::string program =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("pm4-inspector");
    std::vector<std::string> words{program};
    const auto pass = [&](const char* option, std::string_view value) {
      if (!value.empty()) words.push_back(option + std::string{value});
    };
    for (std::string& word : options_.words()) words.push_back(std::move(word));
    pass("--at=", point_);
    pass("--frames=", frames_);
    for (const std::string& panel : panels_) pass("--panel=", panel);
    pass("--theme=", theme_);
    pass("--size=", size_);
    pass("--screenshot=", screenshot_);
    words.emplace_back("--");
    words.insert(words.end(), paths_.begin(), paths_.end());

    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
    execv(program.c_str(), pointers.data());
    if (errno == ENOENT)
      throw Error{"this pm4 comes without the viewer: " + program +
                  " is not there. It needs Qt 6 and PM4_GUI=ON"};
    throw_system_error("cannot start " + program);
  }

 private:
  std::vector<std::string> paths_;
  InputOptions options_;
  std::string point_;
  std::string frames_;
  std::vector<std::string> panels_;
  std::string theme_;
  std::string size_;
  std::string screenshot_;
};

const Registration<ViewCommand> kView{"view", "Browse an input in the graphical viewer"};

}  // namespace
}  // namespace pm4::cli
