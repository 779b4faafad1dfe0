#pragma once

#include <optional>

#include <pm4/packet_enums.hpp>

#include "analysis/check/context.hpp"

namespace pm4::lint {

/// The alignment of index buffers. It depends on the size of an index, so it is judged at the draw.
class IndexRules {
 public:
  explicit IndexRules(Context& context) : context_(&context) {}

  /// False for most packets: those that set context or shader registers.
  static bool may_concern(const Packet& packet) {
    return packet.kind() != PacketKind::SetContextReg && packet.kind() != PacketKind::SetShReg;
  }
  /// Takes each sound packet that may concern it.
  void visit(const Step& step);
  void forget() {
    size_.reset();
    base_.reset();
  }

 private:
  struct Base {
    Place place;
    Address va;
  };

  void check(const Step& draw, const Base& base);

  Context* context_;
  std::optional<Generation> generation_;
  std::optional<RegisterOffset> type_register_;  ///< On that generation.
  std::optional<IndexSize> size_;
  std::optional<Base> base_;  ///< Of the last INDEX_BASE, until a draw has used it.
};

}  // namespace pm4::lint
