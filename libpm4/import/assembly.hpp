#pragma once

#include "import/format.hpp"

namespace pm4 {

/// Assembly text, as `pm4 encode` takes it. Each section becomes a submission.
Format assembly_format();

}  // namespace pm4
