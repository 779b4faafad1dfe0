#pragma once

#include <pthread.h>

#include <cerrno>
#include <ctime>

#include <pm4/error.hpp>

namespace pm4 {

/// A mutex in memory that processes share. The death of its holder unlocks it, so what it guards has to make
/// sense after each step.
class SharedMutex {
 public:
  SharedMutex() {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex_, &attributes);
    pthread_mutexattr_destroy(&attributes);
  }
  SharedMutex(const SharedMutex&) = delete;
  SharedMutex& operator=(const SharedMutex&) = delete;

  /// False after half a minute: a process that a debugger has stopped must not stop the others.
  bool lock_in_time() {
    // A second at a time, so that the time for which this process too was stopped does not count.
    for (int seconds = 0; seconds < 30; ++seconds) {
      timespec deadline{};
      clock_gettime(CLOCK_REALTIME, &deadline);
      ++deadline.tv_sec;
      const int error = pthread_mutex_timedlock(&mutex_, &deadline);
      if (error == 0 || (error == EOWNERDEAD && pthread_mutex_consistent(&mutex_) == 0)) return true;
    }
    return false;
  }
  void lock() {
    if (!lock_in_time()) throw Error{"another process stands still in the middle of writing the capture"};
  }
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_{};
};

}  // namespace pm4
