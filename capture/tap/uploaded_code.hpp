#pragma once

// Where the CPU cannot reach all of VRAM, radeonsi copies each shader there with CP DMA, in a submission of
// its own. The code is kept from that copy for the submissions that run it.

#include <cstdint>
#include <vector>

#include "capture/tap/live_memory.hpp"

namespace pm4::tap {

/// Takes any copy that a packet makes.
void note_copy(const LiveMemory& memory, Address to, Address from, Bytes size);
/// With the run that ends it. Empty if none was copied to `va` of the buffer that is there now.
std::vector<std::uint32_t> uploaded_code(const LiveMemory& memory, Address va);

}  // namespace pm4::tap
