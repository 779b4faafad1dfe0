#include "inspector-gui/frame/text.hpp"

#include <QLabel>
#include <QLocale>

namespace pm4::gui {

QString user_text(std::string_view text) {
  return text_of([&](Output& out) { out << UserText{text}; });
}

QString count_text(std::uint64_t count, std::string_view noun) {
  return QLocale{QLocale::English}.toString(qulonglong{count}) + ' ' + to_qt(noun) + (count == 1 ? "" : "s");
}

QString tool_tip(const QString& text) {
  constexpr qsizetype kLongest = 2000;
  if (text.isEmpty()) return {};
  const QString shown = text.size() > kLongest ? text.left(kLongest) + "…" : text;
  return "<p style='white-space:pre-wrap'>" + shown.toHtmlEscaped() + "</p>";
}

QString menu_text(QString text) { return text.replace('&', "&&"); }

QLabel* plain_label(const QString& text) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label->setWordWrap(true);
  label->setText(text);
  return label;
}

}  // namespace pm4::gui
