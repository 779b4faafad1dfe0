#include "capture/opencl/log.hpp"

#include <utility>

#include "capture/opencl/functions.hpp"
#include "capture/tap/locks.hpp"
#include "formats/pm4cap/call_records.hpp"

namespace pm4::opencl_layer {
namespace {

/// Calls wait for the first submission, which a program may put off for long.
constexpr std::size_t kMostPending = 1 << 20;
/// While capture is paused they wait too, since the next submission that is recorded may be of them.
constexpr std::size_t kMostWhilePaused = 1 << 14;
constexpr std::size_t kMostUnfinished = 1 << 16;
constexpr std::size_t kCallsInBatch = 4096;
constexpr std::size_t kRecordSize = 1 << 20;

}  // namespace

Log& Log::get() {
  static auto* const log = new Log;
  return *log;
}

void Log::add(const std::shared_ptr<Entry>& entry) {
  if (std::exchange(entry->is_pending, true)) return;
  const std::size_t most = tap::is_recording() ? kMostPending : kMostWhilePaused;
  for (; pending_.size() >= most; pending_.pop_front()) pending_.front()->is_pending = false;
  pending_.push_back(entry);
}

void Log::add_command(const std::shared_ptr<Entry>& entry) {
  std::deque<std::shared_ptr<Entry>>& commands = unfinished_[entry->queue];
  while (!commands.empty() && (commands.front()->completed_ns || commands.size() >= kMostUnfinished))
    commands.pop_front();
  commands.push_back(entry);
}

void Log::finish_queue(std::uint64_t queue, std::uint64_t number) {
  const auto found = unfinished_.find(queue);
  if (found == unfinished_.end()) return;
  std::erase_if(found->second, [&](const auto& command) { return command->number <= number; });
  if (found->second.empty()) unfinished_.erase(found);
}

bool Log::is_due() const { return pending_.size() % kCallsInBatch == 0; }

/// docs/formats.md describes the entries.
void Log::write(Entry& entry, FieldWriter& out, std::uint64_t epoch) {
  const bool is_new = std::exchange(entry.written_in, epoch) != epoch;
  if (is_new) {
    for (const Entries* earlier : {&entry.inputs, &entry.objects}) {
      for (const std::shared_ptr<Entry>& each : *earlier) {
        if (each->written_in != epoch) write(*each, out, epoch);
      }
    }
  }
  out.number(entry.number).number(is_new ? 1 : 0);
  if (is_new) {
    out.number(entry.function).number(entry.start.thread).number(entry.start.ns).number(entry.queue);
    out.text(entry.arguments).number(entry.inputs.size());
    for (const std::shared_ptr<Entry>& input : entry.inputs) out.number(input->number);
  }
  out.optional(entry.end_ns).number(static_cast<std::uint32_t>(-entry.status));
  out.number(!entry.submitted ? 0 : entry.is_submitted_late ? 2 : 1);
  if (entry.submitted) out.number(entry.submitted->thread).number(entry.submitted->ns);
  out.optional(entry.completed_ns);
}

void write_calls(pm4cap::Writer& writer) {
  const auto lock = hold(tap::Lock::OpenCl);
  Log& log = Log::get();
  FieldWriter out;
  const auto write = [&](Entry& entry) {
    log.write(entry, out, writer.epoch());
    if (out.bytes().size() < kRecordSize) return;
    writer.add_record(pm4cap::calls::kHostCalls, 0, out.bytes());
    out.clear();
  };
  if (std::exchange(log.epoch_, writer.epoch()) != writer.epoch()) {
    writer.add_record(pm4cap::calls::kHostSchema, 0, schema());
    for (const auto& [queue, commands] : log.unfinished_) {
      for (const std::shared_ptr<Entry>& command : commands) {
        if (!command->completed_ns && !command->is_pending) write(*command);
      }
    }
  }
  for (const std::shared_ptr<Entry>& entry : std::exchange(log.pending_, {})) {
    entry->is_pending = false;
    write(*entry);
  }
  if (!out.bytes().empty()) writer.add_record(pm4cap::calls::kHostCalls, 0, out.bytes());
}

void flush_calls() {
  if (tap::is_recording() || tap::has_recorded_latest()) tap::write(write_calls);
}

}  // namespace pm4::opencl_layer
