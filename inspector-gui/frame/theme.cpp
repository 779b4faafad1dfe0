#include "inspector-gui/frame/theme.hpp"

#include <QApplication>
#include <QFontDatabase>
#include <QPainter>
#include <QPalette>
#include <QProxyStyle>
#include <QStyleOption>
#include <QToolTip>

namespace pm4::gui {
namespace {

constexpr QColor rgb(int value) { return {value >> 16, value >> 8 & 0xff, value & 0xff}; }

constexpr Theme kLight{.is_dark = false,
                       .window = rgb(0xf0f1f3),
                       .base = rgb(0xffffff),
                       .raised = rgb(0xf6f7f9),
                       .line = rgb(0xccd0d6),
                       .selection = rgb(0xc5dcfa),
                       .text = rgb(0x1d2127),
                       .dim = rgb(0x626a75),
                       .accent = rgb(0x1460c8),
                       .registers = rgb(0x2d5f8f),
                       .draw = rgb(0x17752f),
                       .dispatch = rgb(0x04737a),
                       .sync = rgb(0xa85200),
                       .memory = rgb(0xa82d74),
                       .control = rgb(0x7041c4),
                       .call = rgb(0x1d54b4),
                       .good = rgb(0x17752f),
                       .warning = rgb(0x8f6200),
                       .error = rgb(0xc4222b)};
constexpr Theme kDark{.is_dark = true,
                      .window = rgb(0x2a2d33),
                      .base = rgb(0x1c1e22),
                      .raised = rgb(0x24272c),
                      .line = rgb(0x464b54),
                      .selection = rgb(0x27466e),
                      .text = rgb(0xe1e4e8),
                      .dim = rgb(0x9aa2ad),
                      .accent = rgb(0x6cadff),
                      .registers = rgb(0x93b9de),
                      .draw = rgb(0x72d388),
                      .dispatch = rgb(0x55d0d6),
                      .sync = rgb(0xf5a85a),
                      .memory = rgb(0xf08fc4),
                      .control = rgb(0xbea0f7),
                      .call = rgb(0x8ab8ff),
                      .good = rgb(0x72d388),
                      .warning = rgb(0xe6c14f),
                      .error = rgb(0xff7f7a)};

const Theme* current = &kLight;

/// Other styles take no notice of the palette. Fusion's own outline of a check box is lost on a dark one.
class Fusion : public QProxyStyle {
 public:
  Fusion() : QProxyStyle("Fusion") {}

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    QProxyStyle::drawPrimitive(element, option, painter, widget);
    if (element != PE_IndicatorCheckBox || !current->is_dark) return;
    painter->save();
    painter->setPen(option->state.testFlag(State_HasFocus) ? current->accent
                                                           : current->tint(current->dim, 0.7));
    painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
    painter->restore();
  }
};

}  // namespace

QColor Theme::of(Style style) const {
  switch (style) {
    case Style::Dim: return dim;
    case Style::Register: return registers;
    case Style::Draw: return draw;
    case Style::Sync: return sync;
    case Style::Control: return control;
    case Style::Call: return call;
    case Style::Good: return good;
    case Style::Warning: return warning;
    case Style::Error: return error;
    default: return text;
  }
}

QColor Theme::of(Category category) const {
  switch (category) {
    case Category::Padding: return dim;
    case Category::Register: return registers;
    case Category::Draw: return draw;
    case Category::Dispatch: return dispatch;
    case Category::Sync: return sync;
    case Category::Memory: return memory;
    case Category::Control: return control;
    default: return text;
  }
}

QColor Theme::tint(const QColor& colour, double share) const {
  const auto mix = [share](int from, int to) { return from + qRound((to - from) * share); };
  return {mix(base.red(), colour.red()), mix(base.green(), colour.green()), mix(base.blue(), colour.blue())};
}

const Theme& theme() { return *current; }

void set_theme(bool is_dark) {
  current = is_dark ? &kDark : &kLight;
  const Theme& colours = *current;
  QApplication::setStyle(new Fusion);
  QPalette palette{colours.window, colours.window};
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                          QPalette::HighlightedText, QPalette::ToolTipText}) {
    palette.setColor(role, colours.text);
    palette.setColor(QPalette::Disabled, role, colours.tint(colours.text, 0.45));
  }
  palette.setColor(QPalette::Base, colours.base);
  palette.setColor(QPalette::AlternateBase, colours.raised);
  palette.setColor(QPalette::ToolTipBase, colours.raised);
  palette.setColor(QPalette::Highlight, colours.selection);
  palette.setColor(QPalette::PlaceholderText, colours.dim);
  palette.setColor(QPalette::Link, colours.accent);
  palette.setColor(QPalette::LinkVisited, colours.accent);
  palette.setColor(QPalette::Mid, colours.line);
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
}

QFont fixed_font() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setStyleHint(QFont::Monospace);
  font.setPointSizeF(QApplication::font().pointSizeF());
  return font;
}

}  // namespace pm4::gui
