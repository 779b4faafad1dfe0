#pragma once

#include "trace/capture_file/archive.hpp"
#include "trace/capture_file/records.hpp"

namespace pm4::pm4cap {

/// Unpacks the dwords of a submission. Those of a damaged blob are missing. Throws Error if they come to more
/// than kMaxSubmissionSize.
Contents load_contents(const Archive& archive, const SubmissionRecord& record);

}  // namespace pm4::pm4cap
