#pragma once

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <optional>
#include <string_view>

#include "capture/file_descriptor.hpp"
#include "capture/mailbox.hpp"
#include "support/range.hpp"

namespace pm4 {

/// Text in shared memory.
struct SharedText {
  std::array<char, PATH_MAX> bytes{};

  void set(std::string_view text) { bytes[text.copy(bytes.data(), bytes.size() - 1)] = '\0'; }
  const char* c_str() const { return bytes.data(); }
};

/// A file that every captured process needs. Each inherits a descriptor of it, since a sandbox may hide its
/// path, and can open it by its path, since a launcher may close the descriptor.
struct HeldFile {
  int descriptor = -1;  ///< Negative for no file.
  int mode = O_RDONLY;
  FileIdentity identity;
  SharedText path;
};

/// The flight recorder's settings, and what the keeper tells the processes. A stretch is the part of the file
/// from one cut to the next.
struct FlightControl {
  std::uint64_t last_frames = 0;  ///< 0 for no limit.
  std::uint64_t last_bytes = 0;   ///< Likewise.

  std::atomic<std::uint64_t> stretch = 0;       ///< Counts the cuts.
  std::atomic<std::uint64_t> next_stretch = 0;  ///< Where the next submission will go.
  std::atomic<bool> takes_calls = true;

  bool is_chosen() const { return last_frames != 0 || last_bytes != 0; }
};

/// The memory that `pm4 capture` shares with the keeper and with the tap in each process. Through it,
/// recording starts and stops with no signal handler in the program, and submissions are counted across
/// processes.
struct CaptureControl {
  /// Holds "DESCRIPTOR:DEVICE:INODE:PATH" of the block's file.
  static constexpr const char* kVariable = "PM4_CAPTURE_CONTROL";
  static constexpr const char* kLayerName = "VK_LAYER_PM4_capture";
  static constexpr const char* kManifestName = "pm4_layer.json";

  /// The libraries to preload, in order: the tap, and the virtual device if there is one.
  std::array<HeldFile, 2> libraries;
  HeldFile shim;  ///< Mesa's, which the virtual device loads.
  /// "NAME=value" of what a process needs even if its environment was cleared. Unused ones are empty.
  std::array<SharedText, 16> variables;
  SharedText folder;  ///< Of this block and the layer's manifest. It is removed when the run is over.
  FileIdentity folder_identity;
  SharedText manifest;  ///< Its text, which is empty if the layer is not in use.

  SharedText output_name;  ///< As the user gave it.
  /// The path that the user chose, and then that of the file. Once has_file is set, processes may append to
  /// it.
  SharedText output;
  FileIdentity file;
  std::atomic<bool> has_file = false;
  std::atomic<std::uint64_t> appended = 0;  ///< Bytes that are known to have reached that file.

  std::optional<FileIdentity> standard_error;  ///< That of `pm4 capture`.
  Range submissions;
  Range frames;
  bool selects_frames = false;
  bool saves_shaders = true;
  FlightControl flight;

  std::atomic<bool> is_paused = false;
  std::atomic<bool> has_resumed = false;
  std::atomic<bool> has_failed = false;
  /// Why, if the process that failed could not say so where the user sees it.
  SharedText untold_failure;
  std::atomic<bool> saw_process = false;
  std::atomic<bool> saw_device = false;
  std::atomic<bool> saw_loader = false;  ///< Vulkan's.
  std::atomic<bool> saw_frames = false;
  std::atomic<bool> lost_user_queue = false;  ///< The ring of one could not be read.
  std::atomic<bool> lost_process = false;     ///< A program was started where the tap cannot follow.
  std::atomic<std::uint64_t> submitted = 0;
  std::atomic<std::uint64_t> recorded = 0;

  Mailbox mailbox;

  void set_recording(bool is_recording) {
    is_paused = !is_recording;
    if (is_recording) has_resumed = true;
  }

  static_assert(std::atomic<std::uint64_t>::is_always_lock_free);
};

}  // namespace pm4
