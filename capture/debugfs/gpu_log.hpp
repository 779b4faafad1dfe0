#pragma once

#include <string>

namespace pm4::debugfs {

/// The lines of the kernel log that are about the GPU, as dmesg prints them. `path` is /dev/kmsg or a text
/// file. The other lines are left out, since captures get attached to public reports. Throws FileError.
std::string read_gpu_log(const std::string& path);

}  // namespace pm4::debugfs
