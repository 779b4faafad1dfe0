#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/sync/hardware.hpp"

namespace pm4 {

/// A packet that a later wait may be for.
struct SignalSource {
  PacketPlace place;
  WorkSet after;
  std::size_t queue = 0;       ///< As SignalHistory::queue_of() numbers them.
  std::uint64_t launches = 0;  ///< The draws and dispatches of its queue so far.
  std::uint64_t doubts = 0;    ///< The places so far at which a signal may have been missed.
  bool is_conditional = false;
  std::optional<std::uint64_t> value;  ///< Empty for a time.
};

/// The signals so far of every queue of a trace.
class SignalHistory {
 public:
  /// Memory of different processes or VMIDs is different, even at one address.
  struct Space {
    std::size_t device;
    Vmid vmid;
  };
  struct QueueState {
    std::uint64_t launches = 0;
    std::array<std::deque<SignalSource>, 3> counted;  ///< By PwsCounter, latest first.
  };

  std::size_t queue_of(const Submission& submission, Engine engine);
  QueueState& queue(std::size_t index) { return queues_[index]; }

  void record(Space space, const Signal& signal, SignalSource source);
  void record(PwsCounter counter, const SignalSource& source);
  /// The write that ends the wait. Null if the latest one to its address would not.
  const SignalSource* find(Space space, const Poll& poll) const;
  const SignalSource* find(std::size_t queue, const CounterWait& wait) const;

 private:
  using QueueKey = std::tuple<std::size_t, Engine, std::optional<std::uint32_t>, std::uint32_t, std::string>;
  using Location = std::tuple<std::size_t, Vmid, Address>;

  /// The latest writes to one dword, for as far back as their values rise.
  struct Writes {
    std::vector<SignalSource> rising;
    bool is_64_bit = false;
  };

  void append(Space space, Address address, const SignalSource& source, bool is_64_bit);

  std::map<QueueKey, std::size_t> queue_numbers_;
  std::vector<QueueState> queues_;
  std::map<Location, Writes> writes_;
};

}  // namespace pm4
