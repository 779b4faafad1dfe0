#pragma once

#include <array>
#include <string_view>

#include "capture/control.hpp"

namespace pm4::preload {

/// This process's tie to `pm4 capture`. It lasts even if the capture fails.
struct Connection {
  CaptureControl* control = nullptr;
  HeldFile block;  ///< The file that `control` is mapped from.
  const char* libc_path = "";
  std::optional<FileIdentity> libc;

  /// Null if the process was not started by `pm4 capture`, or cannot reach it.
  static const Connection* make();
  /// Null as well until make() has run, which it has before main(). Safe in any context.
  static const Connection* get();

  /// Their descriptors are in ascending order.
  std::array<const HeldFile*, 4> files() const {
    return {&block, control->libraries.data(), &control->libraries[1], &control->shim};
  }
};

/// What follows "`name`=" in an entry of an environment, or null if it has another name.
const char* value_in(const char* entry, std::string_view name);
/// The value in the first entry of that name, or null. The environment may be null.
const char* find_variable(char* const* environment, std::string_view name);
/// False for the value of one of the run's variables if it names files, the first of which is not in this
/// root.
bool makes_sense(std::string_view value);

}  // namespace pm4::preload
