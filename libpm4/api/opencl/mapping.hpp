#pragma once

#include <cstddef>
#include <memory>

#include "trace/calls/mapping.hpp"

namespace pm4::opencl {

/// For Contents::calls of a submission whose ties are direct. One with no ties is the driver's own.
api::Submit direct_submit(const api::Ties::OfSubmission& ties);
/// Joins the OpenCL calls of such a submission to its packets. Throws Error as a walk does.
CallMapping::Lists map_calls(const Session& session, std::size_t submission,
                             const std::shared_ptr<const Contents>& contents,
                             const api::Ties::OfSubmission& ties);
/// Gives the Vulkan calls of any other submission their OpenCL calls.
void add_parents(CallMapping::Lists& lists, const api::Submit& submit, const api::Ties::OfSubmission& ties);

}  // namespace pm4::opencl
