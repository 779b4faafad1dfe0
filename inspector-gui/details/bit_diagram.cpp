#include "inspector-gui/details/bit_diagram.hpp"

#include <QMouseEvent>
#include <QPainter>

#include "inspector-gui/frame/theme.hpp"

namespace pm4::gui {
namespace {

bool covers(const PacketPart& part, std::size_t dword, int bit) {
  return std::ranges::any_of(
      part.bits, [&](const auto& bits) { return bits.dword == dword && (bits.mask >> bit & 1) != 0; });
}

}  // namespace

BitDiagram::BitDiagram(const Details& details, std::function<void(int)> pointed)
    : details_(details), pointed_(std::move(pointed)) {
  setObjectName("bit-diagram");
  setMouseTracking(true);
  setFont(fixed_font());
  setMinimumWidth(fontMetrics().horizontalAdvance('0') * 44);
}

std::size_t BitDiagram::dwords() const {
  const bool is_packet = details_.row && details_.row->kind == RowKind::Packet;
  return is_packet ? std::min(details_.row->view().size(), kMostDetailedDwords) : 0;
}

void BitDiagram::refresh() {
  lit_ = -1;
  setMinimumHeight(qRound(cell(dwords(), 0).top()) + 2);
  update();
}

void BitDiagram::light(int part) {
  lit_ = part;
  update();
}

QRectF BitDiagram::cell(std::size_t dword, int bit) const {
  const double left = fontMetrics().horizontalAdvance("000 00000000") + 4;
  const double each = (width() - left - 4) / 32;
  const double line = fontMetrics().height() + 4;
  return {left + (31 - bit) * each, line * static_cast<double>(dword + 1), each, line - 2};
}

std::array<int, 32> BitDiagram::owners(std::size_t dword) const {
  std::array<int, 32> found{};
  found.fill(-1);
  for (const PacketPart& part : details_.parts) {
    if (part.bits[0].dword != dword && (part.bits[1].dword != dword || part.bits[1].mask == 0)) continue;
    for (int bit = 0; bit < 32; ++bit) {
      if (covers(part, dword, bit)) found[bit] = static_cast<int>(&part - details_.parts.data());
    }
  }
  return found;
}

void BitDiagram::paintEvent(QPaintEvent* event) {
  QPainter painter{this};
  painter.fillRect(event->rect(), theme().base);
  painter.setPen(theme().dim);
  for (const int bit : {31, 24, 16, 8, 0}) {
    const QRectF box = cell(0, bit);
    painter.drawText(box.translated(0, -box.height()).adjusted(-8, 0, 8, 0), Qt::AlignCenter,
                     QString::number(bit));
  }
  for (std::size_t dword = 0; dword < dwords(); ++dword) {
    const QRectF box = cell(dword, 0);
    if (box.bottom() >= event->rect().top() && box.top() <= event->rect().bottom())
      paint_dword(painter, dword);
  }
}

void BitDiagram::paint_dword(QPainter& painter, std::size_t dword) const {
  const DwordView view = details_.row->view();
  const bool is_known = view.is_known(dword);
  const QRectF margin{0, cell(dword, 31).top(), cell(dword, 31).left() - 4, cell(dword, 31).height()};
  painter.setPen(theme().dim);
  painter.drawText(margin, Qt::AlignVCenter, QString{"%1"}.arg(dword, 3));
  painter.setPen(theme().text);
  painter.drawText(margin, Qt::AlignVCenter | Qt::AlignRight,
                   is_known ? QString{"%1"}.arg(view.dwords[dword], 8, 16, QChar{'0'}) : "????????");

  const std::array<int, 32> owner = owners(dword);
  for (int high = 31, low = 31; high >= 0; high = --low) {
    while (low > 0 && owner[low - 1] == owner[high]) --low;
    if (owner[high] < 0) continue;
    const QRect box = cell(dword, high).united(cell(dword, low)).toRect();
    const bool is_stray = details_.parts[owner[high]].kind == PacketPart::Kind::Stray;
    painter.fillRect(
        box, theme().tint(is_stray ? theme().error : theme().accent, owner[high] % 2 == 0 ? 0.08 : 0.2));
    painter.setPen(theme().line);
    painter.drawRect(box.adjusted(0, 0, 0, -1));
  }
  for (int bit = 0; bit < 32; ++bit) {
    const bool is_lit = lit_ >= 0 && covers(details_.parts[lit_], dword, bit);
    const bool is_set = is_known && (view.dwords[dword] >> bit & 1) != 0;
    if (is_lit) painter.fillRect(cell(dword, bit), theme().accent);
    painter.setPen(is_lit ? theme().base : is_set ? theme().text : theme().tint(theme().dim, 0.7));
    painter.drawText(cell(dword, bit), Qt::AlignCenter, !is_known ? "?" : is_set ? "1" : "0");
  }
}

void BitDiagram::mouseMoveEvent(QMouseEvent* event) {
  int part = -1;
  for (std::size_t dword = 0; dword < dwords(); ++dword) {
    const QRectF first = cell(dword, 31);
    if (!first.united(cell(dword, 0)).adjusted(0, -1, 0, 1).contains(event->position())) continue;
    const auto place = static_cast<int>((event->position().x() - first.left()) / first.width());
    part = owners(dword)[31 - std::clamp(place, 0, 31)];
  }
  if (part != lit_) pointed_(part);
}

void BitDiagram::leaveEvent(QEvent* /*event*/) { pointed_(-1); }

}  // namespace pm4::gui
