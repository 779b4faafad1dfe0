#pragma once

#include <string_view>

#include "capture/control.hpp"

namespace pm4::tap {

/// The file that every captured process appends to. The program may close our descriptor or reuse its number
/// at any time, so each write checks it first.
class CaptureFile {
 public:
  explicit CaptureFile(const CaptureControl& control) : control_(control) {}

  /// In one write, so that the records of processes do not mix. Throws Error.
  void append(std::string_view records);

 private:
  bool is_ours(int descriptor) const;
  int open_ours(const char* path) const;
  void reopen();

  const CaptureControl& control_;
  int descriptor_ = -1;
};

}  // namespace pm4::tap
