#pragma once

// Styled text with links, as data. The worker makes it, and pages, trees and tables show it.

#include <cstdint>
#include <optional>

#include <QColor>
#include <QString>

#include "inspector-gui/frame/session.hpp"
#include "inspector-gui/frame/theme.hpp"

namespace pm4::gui {

/// A colour of whichever theme is current when it is painted.
using Ink = QColor Theme::*;

struct Cell {
  enum class Face : std::uint8_t { Plain, Bold, Fixed };

  QString text;
  Ink ink = &Theme::text;
  Face face = Face::Plain;
  Ink tint = nullptr;  ///< Of the background.
  QString tip;
  std::optional<Selection> link;
};

inline Selection link_to(PacketId id) {
  return {.kind = Selection::Kind::Packet, .submission = id.submission, .packet = id};
}
inline Selection link_to_call(std::uint64_t call) { return {.kind = Selection::Kind::Call, .call = call}; }
inline Selection link_to_submission(std::size_t submission) {
  return {.kind = Selection::Kind::Submission, .submission = submission};
}
inline Selection link_to_ib(std::size_t submission, std::size_t ordinal) {
  return {.kind = Selection::Kind::Ib, .submission = submission, .ib = ordinal};
}

inline Cell dim_cell(QString text) { return {.text = std::move(text), .ink = &Theme::dim}; }
inline Cell link_cell(QString text, const Selection& link) {
  return {.text = std::move(text), .ink = &Theme::accent, .link = link};
}

}  // namespace pm4::gui
