#pragma once

#include <string>
#include <vector>

#include "capture/debugfs/snapshot.hpp"

namespace pm4::debugfs {

/// Waits for the devcoredump that the kernel makes when a job times out, and deletes five minutes later.
class Watch {
 public:
  /// Throws Error if there is no card to watch, or if one lacks a wanted ring.
  Watch(const Sources& sources, std::vector<std::string> rings);

  /// What will be missing, so that the user can mend it before the hang.
  std::vector<std::string> warnings() const;
  /// The PCI addresses of the cards.
  std::vector<std::string_view> cards() const;

  /// Returns once a card has a devcoredump, which stays in place. The kernel is resetting the GPU by then, so
  /// its registers and its memory are left alone.
  Snapshot wait() const;
  /// Gives the kernel a few seconds to log how the reset ended. True if the snapshot's log has grown.
  bool follow_recovery(Snapshot& snapshot) const;

 private:
  Sources sources_;
  std::vector<std::string> rings_;
  std::vector<Card> cards_;
};

}  // namespace pm4::debugfs
