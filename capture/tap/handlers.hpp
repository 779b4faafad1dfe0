#pragma once

// One function for each ioctl that the tap watches. Each passes the call on once, and returns its result.

#include <algorithm>
#include <cstring>

#include <sys/ioctl.h>

#include "capture/tap/session.hpp"
#include "capture/tap/system.hpp"

namespace pm4::tap {

struct Call {
  Session& session;
  int descriptor;
  unsigned long request;
  void* argument;

  int pass_on() const { return next_ioctl(descriptor, request, argument); }

  /// The argument as it is now. As in the kernel, what the caller's version of it lacks is zero.
  template <class T>
  T read() const {
    T value{};
    std::memcpy(&value, argument, std::min<std::size_t>(sizeof value, _IOC_SIZE(request)));
    return value;
  }

  /// Calls work(card) under a Guard, if the descriptor is amdgpu's.
  template <class Work>
  void on_card(bool verify, Work&& work) const {
    Guard::run(session, [&] {
      if (const std::shared_ptr<Card> card = session.find_card(descriptor, verify)) work(card);
    });
  }
};

int create_buffer(const Call& call);
int wrap_user_memory(const Call& call);
int map_for_cpu(const Call& call);
int map_for_gpu(const Call& call);
int close_buffer(const Call& call);
int submit(const Call& call);
int manage_user_queue(const Call& call);
int wait_on_user_queue(const Call& call);
int signal_user_queue(const Call& call);

/// Counts and records what the GPU has been given already, so that the kernel cannot refuse it.
void record_submitted(const Call& call, const std::shared_ptr<Card>& card, Submit submit);

}  // namespace pm4::tap
