#pragma once

// How the host learns that a submission has finished.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "trace/calls/recording.hpp"

namespace pm4 {

struct Completion {
  /// On a user-mode queue. Otherwise the kernel writes the packet into its own ring, which is not captured.
  struct Signal {
    PacketId id;
    std::string_view name;
    Address va;
    std::optional<std::uint64_t> value;
  };

  std::size_t submission = 0;
  const api::QueueCall* submit = nullptr;
  api::Value fence;  ///< The VkFence or VkSemaphore that it signals. Null if there is none.
  std::optional<std::uint64_t> timeline_value;
  std::optional<Signal> signal;
};

class Completions {
 public:
  /// The session outlives this.
  explicit Completions(const Session& session);

  /// Throws Error as a walk does.
  const Completion& of(std::size_t submission);

 private:
  const Session& session_;
  std::map<std::size_t, const api::QueueCall*> submits_;
  std::map<std::size_t, Completion> known_;
};

}  // namespace pm4
