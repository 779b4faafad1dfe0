#include "inspector-gui/packets/row_view.hpp"

#include <algorithm>

#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QtMath>

namespace pm4::gui {
namespace {

/// Qt wants the place of a row in pixels, in an int. Rows further than this from the screen share one.
constexpr int kFarthestRow = 1 << 22;

}  // namespace

RowView::RowView() : header_(new QHeaderView{Qt::Horizontal, this}) {
  setSelectionBehavior(SelectRows);
  setSelectionMode(ContiguousSelection);
  setEditTriggers(NoEditTriggers);
  header_->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  connect(header_, &QHeaderView::sectionResized, this, &RowView::scheduleDelayedItemsLayout);
}

void RowView::setModel(QAbstractItemModel* model) {
  header_->setModel(model);
  QAbstractItemView::setModel(model);
}

int RowView::top_row() const { return verticalScrollBar()->value(); }

int RowView::rows_in_page() const { return std::max(viewport()->height() / row_height(), 1); }

int RowView::row_at(int y) const { return top_row() + qFloor(static_cast<double>(y) / row_height()); }

QRect RowView::visualRect(const QModelIndex& index) const {
  if (!index.isValid()) return {};
  return {header_->sectionViewportPosition(index.column()),
          std::clamp(index.row() - top_row(), -kFarthestRow, kFarthestRow) * row_height(),
          header_->sectionSize(index.column()), row_height()};
}

QModelIndex RowView::indexAt(const QPoint& point) const {
  return model()->index(row_at(point.y()), header_->logicalIndexAt(point.x()));
}

void RowView::scrollTo(const QModelIndex& index, ScrollHint hint) {
  if (!index.isValid()) return;
  executeDelayedItemsLayout();
  const int row = index.row();
  verticalScrollBar()->setValue(hint == PositionAtCenter
                                    ? row - rows_in_page() / 2
                                    : std::clamp(top_row(), row - rows_in_page() + 1, row));
}

QModelIndex RowView::moveCursor(CursorAction action, Qt::KeyboardModifiers /*modifiers*/) {
  if (rows() == 0) return {};
  int row = currentIndex().row();
  switch (action) {
    case MoveUp: --row; break;
    case MoveDown: ++row; break;
    case MovePageUp: row -= rows_in_page(); break;
    case MovePageDown: row += rows_in_page(); break;
    case MoveHome: row = 0; break;
    case MoveEnd: row = rows() - 1; break;
    case MoveLeft: horizontalScrollBar()->triggerAction(QScrollBar::SliderSingleStepSub); break;
    case MoveRight: horizontalScrollBar()->triggerAction(QScrollBar::SliderSingleStepAdd); break;
    default: break;
  }
  return model()->index(std::clamp(row, 0, rows() - 1), std::max(currentIndex().column(), 0));
}

int RowView::horizontalOffset() const { return header_->offset(); }

// Qt uses only differences of this, to keep the start of a drag in place.
int RowView::verticalOffset() const { return top_row() % kFarthestRow * row_height(); }

bool RowView::isIndexHidden(const QModelIndex& index) const {
  return header_->isSectionHidden(index.column());
}

void RowView::setSelection(const QRect& rect, QItemSelectionModel::SelectionFlags flags) {
  if (rows() == 0) return;
  const auto cell = [this](int y) { return model()->index(std::clamp(row_at(y), 0, rows() - 1), 0); };
  selectionModel()->select(
      {cell(std::min(rect.top(), rect.bottom())), cell(std::max(rect.top(), rect.bottom()))},
      flags | QItemSelectionModel::Rows);
}

QRegion RowView::visualRegionForSelection(const QItemSelection& /*selection*/) const {
  return viewport()->rect();
}

void RowView::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
  QAbstractItemView::currentChanged(current, previous);
  QStringList cells;
  for (int column = 0; column < header_->count(); ++column)
    cells << current.siblingAtColumn(column).data().toString();
  setAccessibleDescription(cells.join(' '));
}

void RowView::updateGeometries() {
  const int height = header_->sizeHint().height();
  if (viewportMargins().top() != height) setViewportMargins(0, height, 0, 0);
  const QRect area = viewport()->geometry();
  header_->setGeometry(area.left(), area.top() - height, area.width(), height);
  verticalScrollBar()->setRange(0, std::max(rows() - rows_in_page(), 0));
  verticalScrollBar()->setPageStep(rows_in_page());
  horizontalScrollBar()->setRange(0, std::max(header_->length() - area.width(), 0));
  horizontalScrollBar()->setPageStep(area.width());
  horizontalScrollBar()->setSingleStep(row_height());
  QAbstractItemView::updateGeometries();
}

void RowView::scrollContentsBy(int /*dx*/, int /*dy*/) {
  header_->setOffset(horizontalScrollBar()->value());
  viewport()->update();
}

void RowView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter{viewport()};
  QStyleOptionViewItem option;
  initViewItemOption(&option);
  for (int row = top_row(); row < rows() && row <= top_row() + rows_in_page(); ++row) {
    for (int column = 0; column < header_->count(); ++column) {
      const QModelIndex cell = model()->index(row, column);
      if (isIndexHidden(cell)) continue;
      option.rect = visualRect(cell);
      option.state.setFlag(QStyle::State_Selected, selectionModel()->isSelected(cell));
      itemDelegate()->paint(&painter, option, cell);
    }
  }
}

}  // namespace pm4::gui
