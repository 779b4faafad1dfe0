#pragma once

#include <memory>

#include "capture/virtual/file.hpp"

namespace pm4::virtual_gpu {

/// Makes a job of what was written to each queue whose doorbell has rung.
void poll_doorbells(const std::shared_ptr<File>& file);

}  // namespace pm4::virtual_gpu
