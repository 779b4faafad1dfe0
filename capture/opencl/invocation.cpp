#include "capture/opencl/invocation.hpp"

#include <atomic>
#include <exception>
#include <span>

#include "capture/tap/locks.hpp"

namespace pm4::opencl_layer {
namespace {

using Role = Function::Role;

std::atomic<bool> has_failed = false;
/// The command whose callbacks this thread is setting.
thread_local const Entry* being_watched = nullptr;

/// Does work of the layer's own, so that no failure of it reaches the program.
template <class Work>
void guarded(Work&& work) noexcept {
  if (has_failed.load(std::memory_order_relaxed) || !tap::is_active()) return;
  try {
    work();
  } catch (const std::exception&) {
    if (!has_failed.exchange(true)) tap::warn("the OpenCL layer has run out of memory, and records no more");
  }
}

/// Rusticl only notes a callback. Clover flushes and waits when it runs one, and of others it is not known.
bool takes_callbacks(std::string_view platform) { return platform == "rusticl"; }

template <cl_int Status>
void on_event(cl_event /*event*/, cl_int /*status*/, void* data) {
  const api::Stamp now = tap::stamp();
  const std::unique_ptr<std::shared_ptr<Entry>> held{static_cast<std::shared_ptr<Entry>*>(data)};
  guarded([&] {
    const auto lock = hold(tap::Lock::OpenCl);
    Entry& entry = **held;
    if (Status == CL_SUBMITTED) {
      entry.submitted = now;
      entry.is_submitted_late = being_watched == &entry;
    } else {
      entry.completed_ns = now.ns;
    }
    Log::get().add(*held);
  });
}

template <cl_int Status>
void set_callback(cl_event event, const std::shared_ptr<Entry>& entry) {
  auto* const held = new std::shared_ptr<Entry>{entry};
  if (next.clSetEventCallback(event, Status, on_event<Status>, held) != CL_SUCCESS) delete held;
}

Object* find_object(std::uint64_t handle) {
  const auto found = Log::get().objects.find(handle);
  return found == Log::get().objects.end() ? nullptr : &found->second;
}

/// "buffer 2": OpenCL has no names for objects, and handles differ from run to run.
std::string next_name(std::string_view type) {
  return std::string{type} + ' ' + std::to_string(Log::get().counts[type]++);
}

void add_inputs(Entry& entry, const Object* from) {
  if (from == nullptr) return;
  for (const auto& [index, input] : from->inputs) entry.inputs.push_back(input);
}

}  // namespace

Invocation::Invocation(const Function& function, const Words& words, api::Stamp start) noexcept
    : function_(function), words_(words), passed_(words) {
  if (const auto place = function.find(Kind::ErrorCode); place && words[*place] == 0)
    passed_[*place] = to_word(&own_error_code_);
  guarded([&] { begin(start); });
  if (!blocks()) return;
  record_now();
  // The program may be killed while it waits for a GPU that has hung.
  guarded(flush_calls);
}

void Invocation::begin(api::Stamp start) {
  auto entry = std::make_shared<Entry>(Entry{.function = function_.number, .start = start});
  const auto lock = hold(tap::Lock::OpenCl);
  entry->number = ++Log::get().calls_made;
  if (function_.parameters[0].kind == Kind::Queue) {
    const Object* const queue = find_object(words_[0]);
    entry->queue = queue != nullptr ? queue->id : words_[0];
    const std::optional<std::size_t> event = function_.find(Kind::NewEvent);
    // clEnqueueMarker must fail without an event.
    takes_callbacks_ = queue != nullptr && queue->takes_callbacks && function_.find(Kind::Events) && event;
    if (takes_callbacks_ && words_[*event] == 0) passed_[*event] = to_word(&own_event_);
  }
  if (function_.role == Role::RunKernel) add_inputs(*entry, find_object(words_[1]));
  if (function_.find(Kind::KernelParameters)) add_inputs(*entry, find_object(words_[0]));
  entry_ = std::move(entry);
}

bool Invocation::blocks() const {
  const std::optional<std::size_t> flag = function_.find(Kind::Blocking);
  return function_.role == Role::Wait || function_.role == Role::Finish || (flag && words_[*flag] != 0);
}

cl_int Invocation::error_code() const {
  const std::optional<std::size_t> place = function_.find(Kind::ErrorCode);
  return place ? *from_word<const cl_int*>(passed_[*place]) : CL_SUCCESS;
}

void Invocation::record_now() noexcept {
  if (!entry_) return;
  guarded([this] {
    const auto lock = hold(tap::Lock::OpenCl);
    record({function_, words_});
  });
}

void Invocation::record(const Arguments& arguments) {
  arguments.encode(*entry_);
  if (!std::exchange(is_recorded_, true) && function_.find(Kind::NewEvent)) Log::get().add_command(entry_);
  Log::get().add(entry_);
}

void Invocation::add_objects(const Arguments& arguments) {
  auto& objects = Log::get().objects;
  const Object made{.id = entry_->number, .creation = entry_};
  if (arguments.event != 0 && own_event_ == nullptr)
    objects[arguments.event] = {.id = entry_->number, .name = next_name("event"), .queue = entry_->queue};
  if (Object* const changed = find_object(words_[0])) {
    if (function_.role == Role::SetArgument) changed->inputs[words_[1]] = entry_;
    if (function_.role == Role::Build) changed->inputs[0] = entry_;
  }
  if (function_.role == Role::Link) {
    for (std::size_t i = 0; i < words_[4]; ++i)
      add_inputs(*entry_, find_object(to_word(from_word<const cl_program*>(words_[5])[i])));
  }
  if (arguments.result == 0 || function_.find(Kind::NewPointer)) return;
  Object& object = objects[arguments.result] = made;
  if (function_.find(Kind::NewQueue)) {
    object.name = next_name("queue");
    object.takes_callbacks = takes_callbacks(arguments.answers.platform);
  } else if (function_.find(Kind::NewMem)) {
    object.name = next_name(function_.find(Kind::ImageFormat) ? "image" : "buffer");
    object.is_mem = true;
  } else if (function_.find(Kind::NewKernel)) {
    object.name = arguments.answers.kernel_name;
    if (const Object* const source = find_object(words_[0]); source && function_.role == Role::Clone)
      object.inputs = source->inputs;
  } else {
    object.name = next_name(function_.find(Kind::NewProgram) ? "program" : "event");
  }
}

void Invocation::note_finished() const {
  if (function_.role != Role::Wait) return Log::get().finish_queue(entry_->queue, entry_->number);
  for (cl_event event : std::span{from_word<const cl_event*>(words_[1]), words_[0]}) {
    if (const Object* const known = find_object(to_word(event)))
      Log::get().finish_queue(known->queue, known->id);
  }
}

void Invocation::watch(cl_event event) {
  const Entry* const outer = std::exchange(being_watched, entry_.get());
  set_callback<CL_SUBMITTED>(event, entry_);
  being_watched = outer;
  set_callback<CL_COMPLETE>(event, entry_);
}

void Invocation::finish(cl_int status, std::uint64_t result) noexcept {
  const std::uint64_t end_ns = tap::stamp().ns;
  const bool is_good = status == CL_SUCCESS;
  const std::optional<std::size_t> place = function_.find(Kind::NewEvent);
  cl_event event =
      is_good && place && passed_[*place] != 0 ? *from_word<cl_event*>(passed_[*place]) : nullptr;
  if (entry_) {
    guarded([&] {
      // A build that fails has read its options, and they may be why.
      const Arguments arguments{function_,
                                words_,
                                is_good || status == CL_BUILD_PROGRAM_FAILURE,
                                is_good ? result : 0,
                                to_word(event),
                                Answers::of(function_, is_good ? result : 0)};
      auto lock = hold(tap::Lock::OpenCl);
      entry_->end_ns = end_ns;
      entry_->status = status;
      if (is_good) add_objects(arguments);
      if (is_recorded_ && !place) {
        Log::get().add(entry_);
      } else {
        record(arguments);
      }
      if (is_good && blocks()) note_finished();
      const bool is_due = blocks() || Log::get().is_due();
      lock.unlock();
      if (takes_callbacks_ && event != nullptr) watch(event);
      if (is_due) flush_calls();
    });
  }
  if (own_event_ != nullptr) next.clReleaseEvent(own_event_);
}

void change_references(std::uint64_t handle, int change) noexcept {
  guarded([&] {
    const auto lock = hold(tap::Lock::OpenCl);
    Object* const object = find_object(handle);
    if (object != nullptr && (object->references += change) <= 0) Log::get().objects.erase(handle);
  });
}

}  // namespace pm4::opencl_layer
