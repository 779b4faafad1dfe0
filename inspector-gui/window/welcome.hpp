#pragma once

#include <functional>

#include <QWidget>

class QAction;
class QBoxLayout;

namespace pm4::gui {

/// The captures that come with the program.
QStringList bundled_samples();

/// What the window shows while nothing is open.
class Welcome : public QWidget {
 public:
  using Open = std::function<void(const QString& path)>;

  Welcome(const QList<QAction*>& ways_to_open, Open open);
  void set_recent(const QStringList& paths);

 private:
  QWidget* list_of(const QString& heading, const QStringList& paths);

  Open open_;
  QBoxLayout* column_;
  QWidget* recent_ = nullptr;
};

}  // namespace pm4::gui
