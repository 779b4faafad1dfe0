#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "capture/opencl/functions.hpp"
#include "capture/opencl/log.hpp"

namespace pm4::opencl_layer {

/// The arguments of a call.
using Words = std::array<std::uint64_t, 16>;

template <class T>
std::uint64_t to_word(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

template <class T>
T from_word(std::uint64_t word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);
  } else {
    return static_cast<T>(word);
  }
}

/// What the implementation says of an object that a call has made. It is asked with no lock held.
struct Answers {
  std::string kernel_name;
  std::vector<std::pair<std::string, std::string>> parameters;  ///< Names and types, or empty texts.
  std::string platform;
  std::string device;
  std::uint64_t queue_flags = 0;

  static Answers of(const Function& function, std::uint64_t result);
};

/// What is to be stored of a call.
struct Arguments {
  const Function& function;
  const Words& words;
  bool follows_pointers = true;  ///< Those of a call that failed may be wild.
  std::uint64_t result = 0;
  std::uint64_t event = 0;
  Answers answers;

  /// Fills in the entry's arguments and objects. Lock::OpenCl is held.
  void encode(Entry& entry) const;
};

/// It lives around one call to the next layer, and never throws.
class Invocation {
 public:
  Invocation(const Function& function, const Words& words, api::Stamp start = tap::stamp()) noexcept;
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// The arguments to pass on: the program's, with places for an event and an error code if it gave none.
  const Words& passed() const { return passed_; }
  cl_int error_code() const;
  /// For a call that may never return, or that ends an object.
  void record_now() noexcept;
  void finish(cl_int status, std::uint64_t result) noexcept;

 private:
  void begin(api::Stamp start);
  void record(const Arguments& arguments);
  void add_objects(const Arguments& arguments);
  void note_finished() const;
  void watch(cl_event event);
  bool blocks() const;

  const Function& function_;
  const Words words_;
  Words passed_;
  std::shared_ptr<Entry> entry_;  ///< Null if capture has stopped.
  bool is_recorded_ = false;
  bool takes_callbacks_ = false;
  cl_event own_event_ = nullptr;
  cl_int own_error_code_ = CL_SUCCESS;
};

void change_references(std::uint64_t handle, int change) noexcept;

}  // namespace pm4::opencl_layer
