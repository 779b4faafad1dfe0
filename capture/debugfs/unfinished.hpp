#pragma once

#include "capture/debugfs/snapshot.hpp"

namespace pm4::debugfs {

/// Walks the page tables for the unfinished jobs of a snapshot, and adds their IBs, the values that they
/// poll, their shaders and the command processor's position. A finished job is left alone: its VMID and its
/// addresses may be another's by now. With no unfinished job, no register is touched.
void add_unfinished_jobs(Snapshot& snapshot, const Card& card, const Sources& sources);

}  // namespace pm4::debugfs
