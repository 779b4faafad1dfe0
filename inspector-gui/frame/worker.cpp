#include "inspector-gui/frame/worker.hpp"

#include <exception>

namespace pm4::gui {
namespace {

/// Not an Error, which the libraries may catch and carry on.
struct Cancelled : std::exception {};

}  // namespace

struct Worker::Job {
  Worker* worker;
  const void* key;
  QString title;
  std::function<Delivery()> task;
  Failed failed;
  std::atomic<bool> is_cancelled = false;
  std::atomic<double> progress = -1;
};

thread_local std::shared_ptr<Worker::Job> Worker::running_;

Worker::Worker() : thread_([this] { serve(); }) {}

Worker::~Worker() {
  for (const auto& job : open_) job->is_cancelled = true;
  {
    const std::lock_guard lock{mutex_};
    is_stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Worker::enqueue(const void* key, QString title, std::function<Delivery()> task, Failed failed) {
  drop(key);
  open_.emplace_back(new Job{this, key, std::move(title), std::move(task), std::move(failed)});
  {
    const std::lock_guard lock{mutex_};
    waiting_.push_back(open_.back());
  }
  wake_.notify_one();
  Q_EMIT activity_changed();
}

void Worker::drop(const void* key) {
  const auto found = std::ranges::find(open_, key, [](const auto& job) { return job->key; });
  if (found == open_.end()) return;
  (*found)->is_cancelled = true;
  open_.erase(found);
  Q_EMIT activity_changed();
}

void Worker::cancel() {
  const auto jobs = std::exchange(open_, {});
  for (const auto& job : jobs) job->is_cancelled = true;
  for (const auto& job : jobs) job->failed(job->title + " was cancelled.");
  Q_EMIT activity_changed();
}

QString Worker::title() const { return is_idle() ? QString{} : open_.front()->title; }

double Worker::progress() const { return is_idle() ? -1 : open_.front()->progress.load(); }

void Worker::report_progress(double share) {
  if (!running_) return;
  if (running_->is_cancelled) throw Cancelled{};
  running_->progress = share;
}

void Worker::deliver_early(std::function<void()> early) {
  running_->worker->deliver(running_, std::move(early), false);
}

void Worker::serve() {
  for (;; running_.reset()) {
    {
      std::unique_lock lock{mutex_};
      wake_.wait(lock, [this] { return is_stopping_ || !waiting_.empty(); });
      if (is_stopping_) return;
      running_ = std::move(waiting_.front());
      waiting_.pop_front();
    }
    if (running_->is_cancelled) continue;
    try {
      deliver(running_, std::exchange(running_->task, {})(), true);
    } catch (const std::exception& error) {
      deliver(running_, [job = running_, why = QString::fromUtf8(error.what())] { job->failed(why); }, true);
    }
  }
}

void Worker::deliver(const std::shared_ptr<Job>& job, Delivery delivery, bool is_last) {
  auto on_ui_thread = [this, job, is_last, delivery = std::move(delivery)] {
    if (job->is_cancelled) return;
    if (is_last) std::erase(open_, job);
    delivery();
    Q_EMIT activity_changed();
  };
  QMetaObject::invokeMethod(this, std::move(on_ui_thread), Qt::QueuedConnection);
}

}  // namespace pm4::gui
