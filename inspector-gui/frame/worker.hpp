#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include <QObject>
#include <QString>

namespace pm4::gui {

/// The one thread for slow work. Each request has a key, and replaces the earlier one with that key.
class Worker : public QObject {
  Q_OBJECT

 public:
  using Failed = std::function<void(const QString& why)>;

  Worker();
  ~Worker() override;

  /// Runs work() on the thread, and then done(its result) or failed(why) on the UI thread. If the request is
  /// replaced or dropped first, neither is called. `work` must own all that it uses.
  template <class Work, class Done>
  void run(const void* key, QString title, Work work, Done done, Failed failed) {
    auto task = [work = std::move(work), done = std::move(done)]() mutable -> Delivery {
      auto result = std::make_shared<decltype(work())>(work());
      return [result, done]() mutable { done(std::move(*result)); };
    };
    enqueue(key, std::move(title), std::move(task), std::move(failed));
  }

  void drop(const void* key);
  /// For the user's Cancel: every request fails.
  void cancel();

  bool is_idle() const { return open_.empty(); }
  /// Of the oldest request.
  QString title() const;
  /// From 0 to 1, or negative if the work has not said.
  double progress() const;

  /// For work on the thread; every walk of a document calls it. It throws once the request is cancelled.
  /// On any other thread it does nothing.
  static void report_progress(double share);
  /// For work on the thread: runs `early` on the UI thread, unless the request is gone by then.
  static void deliver_early(std::function<void()> early);

 Q_SIGNALS:
  void activity_changed();

 private:
  using Delivery = std::function<void()>;
  struct Job;

  void enqueue(const void* key, QString title, std::function<Delivery()> task, Failed failed);
  void serve();
  void deliver(const std::shared_ptr<Job>& job, Delivery delivery, bool is_last);

  static thread_local std::shared_ptr<Job> running_;

  std::deque<std::shared_ptr<Job>> open_;  ///< Not yet answered. Only the UI thread uses it.
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::shared_ptr<Job>> waiting_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace pm4::gui
