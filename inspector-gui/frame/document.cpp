#include "inspector-gui/frame/document.hpp"

#include <QDir>
#include <QFileInfo>

#include "inspector-gui/frame/worker.hpp"

namespace pm4::gui {

QString Source::name() const {
  return bytes ? QString::fromStdString(bytes->name) : QFileInfo{QDir::cleanPath(path)}.fileName();
}

std::shared_ptr<const Trace> Source::open() const {
  auto trace = std::make_shared<Trace>(bytes ? open_trace(*bytes, options)
                                             : open_trace(QFile::encodeName(path).toStdString(), options));
  trace->on_progress = Worker::report_progress;
  return trace;
}

}  // namespace pm4::gui
