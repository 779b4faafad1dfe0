#pragma once

// Resources, and the driver's own work on them, as text and as JSON.

#include <cstddef>
#include <span>
#include <string>

#include "api/vulkan/driver_work.hpp"
#include "support/json.hpp"
#include "trace/resource_label.hpp"

namespace pm4 {

/// `1920 x 1080 R8G8B8A8_UNORM, 4 samples`.
std::string describe(const Resource::Image& image);
/// The member "resource", which is its label or null, and if it has one "resource_id", "resource_offset" and
/// so on.
void write_located_members(JsonWriter& json, const Located& place);

/// `FMASK decompress of "albedo"`, with " (inferred)" unless it is exact.
std::string describe(const DriverWork& work, std::size_t submission);
/// The member "driver_work", an array. Nothing is written for none.
void write_driver_work(JsonWriter& json, std::span<const DriverWork> all, std::size_t submission);

}  // namespace pm4
