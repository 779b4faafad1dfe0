#pragma once

// The OpenCL calls that are still to be written, and the objects that are alive. Lock::OpenCl guards all of
// it.

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "capture/tap/tap.hpp"

namespace pm4::opencl_layer {

struct Entry;
using Entries = std::vector<std::shared_ptr<Entry>>;

/// One call.
struct Entry {
  std::uint64_t number = 0;  ///< It is also the id of the object that the call made.
  std::size_t function = 0;
  api::Stamp start;
  std::uint64_t queue = 0;
  std::string arguments;
  Entries inputs;   ///< As in api::HostCall.
  Entries objects;  ///< The calls that made those among its arguments.

  std::optional<std::uint64_t> end_ns;
  std::int32_t status = 0;
  std::optional<api::Stamp> submitted;
  bool is_submitted_late = false;
  std::optional<std::uint64_t> completed_ns;

  std::uint64_t written_in = 0;  ///< The epoch of the writer that has its arguments.
  bool is_pending = false;
};

struct Object {
  std::uint64_t id = 0;
  std::shared_ptr<Entry> creation;  ///< Null for an event, so that no chain of them stays in memory.
  std::string name;
  std::int64_t references = 1;
  std::uint64_t queue = 0;  ///< Of an event.
  bool is_mem = false;
  bool takes_callbacks = false;                            ///< Of a queue.
  std::map<std::uint64_t, std::shared_ptr<Entry>> inputs;  ///< A kernel's arguments, or a program's build.
};

/// It is never destroyed, as callbacks still come while the program exits.
class Log {
 public:
  static Log& get();

  /// Has an entry written, or written again once it has changed.
  void add(const std::shared_ptr<Entry>& entry);
  /// Until it has finished, a command is written again after each cut of the flight recorder.
  void add_command(const std::shared_ptr<Entry>& entry);
  /// The commands of a queue have finished, up to the call with that number.
  void finish_queue(std::uint64_t queue, std::uint64_t number);
  bool is_due() const;

  std::uint64_t calls_made = 0;
  std::unordered_map<std::uint64_t, Object> objects;  ///< By handle.
  std::map<std::string_view, std::uint64_t> counts;   ///< Of the objects of each type, for their names.

 private:
  friend void write_calls(pm4cap::Writer& writer);

  void write(Entry& entry, FieldWriter& out, std::uint64_t epoch);

  std::deque<std::shared_ptr<Entry>> pending_;
  std::map<std::uint64_t, std::deque<std::shared_ptr<Entry>>> unfinished_;  ///< By queue.
  std::uint64_t epoch_ = 0;
};

// These take the lock themselves.

/// Writes all that is pending.
void write_calls(pm4cap::Writer& writer);
/// The same, if the capture is recording or has just recorded a submission.
void flush_calls();

}  // namespace pm4::opencl_layer
