#pragma once

// The accesses of one packet, from its fields, its state and the call that wrote it.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analysis/hazards/access_table.hpp"
#include "cp/order/queue_order.hpp"
#include "cp/work/access_reader.hpp"
#include "trace/calls/mapping.hpp"

namespace pm4 {

/// How much of its region an access touches.
enum class Touches : std::uint8_t {
  Whole,
  Some,      ///< The region is what the program bound for it.
  Box,       ///< A box in an image.
  Vertices,  ///< From near the start, for any distance.
  AtMost,    ///< The region may take in other data.
};

struct ListedAccess : OrderedAccess {
  ByteRegion where;
  Touches touches = Touches::Whole;
  bool is_atomic = false;
  bool is_metadata = false;
};

class AccessList {
 public:
  explicit AccessList(const Session& session) : session_(session) {}

  /// The contents outlive the visits to their steps.
  void begin_submission(std::size_t submission, std::shared_ptr<const Contents> contents);
  /// `cp` has just visited the step. With `skips_repeats`, it leaves out what the shaders and targets of a
  /// draw touch if that is as in the one before.
  std::span<const ListedAccess> read(const Step& step, const Effects& effects, const Processor& cp,
                                     bool skips_repeats);

  /// Whether the last packet has more, which cannot be bounded.
  bool has_unbounded() const { return has_unbounded_; }
  /// The same for two dispatches that compute the same addresses. Zero if that cannot be told.
  std::uint64_t inputs_of(const Step& step, const RegisterState& state) const;
  /// It is built on first use.
  const CallMapping& mapping();

 private:
  void add_work(const Step& step, const WorkAccesses& work, bool is_repeat);
  bool follow_transfer(const Step& step, Agent agent);

  const Session& session_;
  std::size_t submission_ = 0;
  std::shared_ptr<const Contents> contents_;
  std::optional<CallMapping> mapping_;
  bool has_transfers_ = false;
  AccessReader reader_;
  std::optional<std::uint64_t> version_;
  std::vector<ListedAccess> list_;
  bool has_unbounded_ = false;

  // Of the transfer call that wrote the last draw or dispatch.
  CallIndex transfer_ = kNoCall;
  bool is_transfer_known_ = false;
  bool has_regions_ = false;
  std::vector<ByteRegion> transfer_buffers_;  ///< Whole.
};

}  // namespace pm4
