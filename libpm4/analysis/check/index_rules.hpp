#pragma once

#include <optional>

#include <pm4/packet_enums.hpp>

#include "analysis/check/context.hpp"

namespace pm4::lint {

/// The alignment of index buffers. It depends on the size of an index, so it is judged at the draw.
class IndexRules {
 public:
  explicit IndexRules(Context& context) : context_(&context) {}

  /// Takes each sound packet.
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
  std::optional<IndexSize> size_;
  std::optional<Base> base_;  ///< Of the last INDEX_BASE, until a draw has used it.
};

}  // namespace pm4::lint
