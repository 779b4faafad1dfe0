#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "capture/launch/environment.hpp"
#include "trace/range.hpp"

namespace pm4 {
struct CaptureControl;
}

namespace pm4::launch {

struct Settings {
  std::vector<std::string> command;
  std::string output;
  std::string virtual_chip;  ///< Empty for the machine's own GPUs.
  bool uses_layer = true;
  bool saves_shaders = true;
  bool starts_paused = false;
  Range submissions;
  std::optional<Range> frames;
};

struct Result {
  int status = 0;  ///< The program's, or 128 and the signal that ended it, as in a shell.
  std::uint64_t recorded = 0;
  /// What the user should know: how the program died, why nothing was captured, what may be missing.
  std::vector<std::string> notes;
};

/// One run of a program under the capture library. The output file is replaced only once there is a
/// submission to put in it.
class Run {
 public:
  /// Checks the settings and prepares the file. Throws Error.
  explicit Run(Settings settings);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// Why the output cannot be written, or empty. The program can be started all the same.
  const std::string& output_error() const { return output_error_; }

  /// Starts the program, with our standard streams and no signal blocked. Throws Error.
  void start();
  pid_t pid() const { return pid_; }

  void set_recording(bool is_recording);
  std::uint64_t recorded() const;
  /// The result once the program has ended. It does not wait.
  std::optional<Result> poll();

 private:
  void share_control();
  void create_output();
  void prepare_environment();
  std::string preloadable(const std::string& library);
  std::string hold(int descriptor);
  std::string why_nothing() const;

  Settings settings_;
  Environment environment_;
  std::vector<std::shared_ptr<void>> open_files_;
  std::shared_ptr<CaptureControl> control_;
  std::string output_error_;
  bool has_resumed_ = false;
  pid_t pid_ = 0;
};

}  // namespace pm4::launch
