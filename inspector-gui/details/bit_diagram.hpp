#pragma once

#include <functional>

#include <QWidget>

#include "inspector-gui/details/details.hpp"

namespace pm4::gui {

/// The dwords of a packet, one a line, with a box around each field.
class BitDiagram : public QWidget {
 public:
  /// `details` outlives it. `pointed` gets the part under the pointer, or -1.
  BitDiagram(const Details& details, std::function<void(int)> pointed);

  /// Call after the details have changed.
  void refresh();
  void light(int part);
  int lit() const { return lit_; }
  /// Where a bit is drawn.
  QRectF cell(std::size_t dword, int bit) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  std::size_t dwords() const;
  /// The innermost part of each bit of a dword, or -1.
  std::array<int, 32> owners(std::size_t dword) const;
  void paint_dword(QPainter& painter, std::size_t dword) const;

  const Details& details_;
  std::function<void(int)> pointed_;
  int lit_ = -1;
};

}  // namespace pm4::gui
