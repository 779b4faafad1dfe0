#pragma once

#include <QFontMetrics>
#include <QString>

namespace pm4::gui {

/// Shortens "#7 vkCmdBindDescriptorSets" to fit, first by the part that all calls share.
inline QString elide_call(QString text, const QFontMetrics& metrics, int width) {
  if (text.contains('#') && metrics.horizontalAdvance(text) > width) text.replace(" vkCmd", " …");
  return metrics.elidedText(text, Qt::ElideRight, width);
}

}  // namespace pm4::gui
