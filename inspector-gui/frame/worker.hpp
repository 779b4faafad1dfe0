#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <QObject>
#include <QString>

namespace pm4::gui {

/// Runs slow work off the UI thread. Each request has a key, and replaces the earlier one with that key.
/// Requests with different keys run at once, so a selection never waits for a pass over the whole trace.
///
/// The threads touch no QObject. They share only constant data with the window, and answer through a mailbox.
class Worker : public QObject {
  Q_OBJECT

 public:
  using Failed = std::function<void(const QString& why)>;

  Worker();
  /// Work that does not stop in a moment, such as the read of a pipe, is left running.
  ~Worker() override;

  /// Runs work() on a thread, and then done(its result) or failed(why) on the UI thread. If the request is
  /// replaced or dropped first, neither is called. `work` must own all that it uses.
  template <class Work, class Done>
  void run(const void* key, QString title, Work work, Done done, Failed failed) {
    auto result = std::make_shared<std::optional<decltype(work())>>();
    start({key, std::move(title), [result, done = std::move(done)]() mutable { done(std::move(**result)); },
           std::move(failed)},
          [result, work = std::move(work)]() mutable { result->emplace(work()); });
  }

  void drop(const void* key);
  /// For the user's Cancel: every request fails.
  void cancel();

  bool is_idle() const { return open_.empty(); }
  /// Of the oldest request.
  QString title() const;
  /// From 0 to 1, or negative if the work has not said.
  double progress() const;

  /// For work; every walk of a document calls it. It throws once the request is cancelled. On the UI thread
  /// it does nothing.
  static void report_progress(double share);
  /// For work: runs `early` on the UI thread, unless the request is gone by then.
  static void deliver_early(std::function<void()> early);

 Q_SIGNALS:
  void activity_changed();

 private:
  struct Job;
  class Mailbox;
  struct Request {
    const void* key;
    QString title;
    std::function<void()> done;
    Failed failed;
    std::shared_ptr<Job> job;  ///< The only part that its thread sees.
  };

  void start(Request request, std::function<void()> work);
  void read_mail();

  static thread_local Job* running_;

  std::vector<Request> open_;
  std::shared_ptr<Mailbox> mailbox_;
};

}  // namespace pm4::gui
