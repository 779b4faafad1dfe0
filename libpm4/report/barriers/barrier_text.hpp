#pragma once

// Synchronisation in plain words, for every view of it. Users' text in them is escaped for a terminal.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/sync/queue_links.hpp"
#include "analysis/sync/sync.hpp"
#include "support/output.hpp"

namespace pm4 {

/// One phrase for each thing that the packets do: "the PFP waits for earlier compute shaders".
std::vector<std::string> describe(const Outcome& outcome, Queue queue);
/// The same for a barrier's packets, or why it has none.
std::vector<std::string> describe(const SubmissionSync& sync, const Barrier& barrier);
/// "drain", "VS, PS" or "CS", for a table. Empty if it waits for nothing.
std::string abbreviate_waits(const Outcome& outcome, Queue queue);
/// "colour, L2". A cache stands for its metadata too.
std::string abbreviate(CacheSet caches);
/// Adds a word to such a list.
void append_word(std::string& text, std::string_view word);
/// Of PacketPlace::call. For a place in another submission it is not known here, so it counts as inferred.
Evidence writer_evidence(const CallMapping& mapping, const PacketPlace& place);
/// `submission 0 signals semaphore "progress" = 1, and submission 1 waits for it`.
std::string describe(const QueueLink& link);

}  // namespace pm4
