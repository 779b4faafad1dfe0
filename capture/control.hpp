#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <string_view>

#include "trace/range.hpp"

namespace pm4 {

/// The memory that `pm4 capture` shares with the tap in each process that it starts. Through it, recording
/// starts and stops with no signal handler in the program, and submissions are counted across processes.
struct CaptureControl {
  /// Holds the path of the block, which is a memory file of this name.
  static constexpr const char* kVariable = "PM4_CAPTURE_CONTROL";
  static constexpr const char* kName = "pm4-capture-control";

  using Path = std::array<char, PATH_MAX>;

  Path output{};
  /// The file is made under this name, and takes the place of `output` with its first submission. Empty if
  /// the output is a device.
  Path draft{};
  dev_t file_device = 0;
  ino_t file_inode = 0;
  Range submissions;
  Range frames;
  bool selects_frames = false;
  bool saves_shaders = true;

  std::atomic<bool> is_paused = false;
  std::atomic<bool> has_failed = false;
  std::atomic<bool> saw_process = false;
  std::atomic<bool> saw_device = false;
  std::atomic<bool> saw_frames = false;
  std::atomic<bool> saw_user_queue = false;
  std::atomic<std::uint64_t> submitted = 0;
  std::atomic<std::uint64_t> recorded = 0;

  static_assert(std::atomic<std::uint64_t>::is_always_lock_free);
};

}  // namespace pm4
