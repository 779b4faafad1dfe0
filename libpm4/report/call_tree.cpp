#include "report/call_tree.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "analysis/commands/outline.hpp"
#include "api/vulkan/queue_sync.hpp"
#include "report/call_text.hpp"
#include "report/describe.hpp"
#include "report/resource_text.hpp"
#include "report/trace_json.hpp"
#include "support/text.hpp"

namespace pm4 {
namespace {

using api::CallKind;
using api::QueueCall;

/// `waits for "ready" = 2, 1 command buffer, signals 0x55d0, fence "done"`.
void write_submit_arguments(Output& out, const api::Call& call) {
  const vulkan::QueueSync sync = vulkan::sync_of(call);
  std::string_view separator;
  const auto write_uses = [&](std::string_view verb, const std::vector<vulkan::SemaphoreUse>& uses) {
    for (const vulkan::SemaphoreUse& use : uses) {
      api::write_value(out << std::exchange(separator, ", ") << verb, use.semaphore);
      if (use.value) out << " = " << *use.value;
    }
  };
  for (const vulkan::Batch& batch : sync.batches) {
    write_uses("waits for ", batch.waits);
    out << std::exchange(separator, ", ") << counted(batch.command_buffers.size(), "command buffer");
    write_uses("signals ", batch.signals);
    separator = "; ";
  }
  if (sync.signalled_fence) api::write_handle(out << separator << "fence ", sync.signalled_fence, false);
}

class CallTreeText {
 public:
  CallTreeText(Output& out, const Session& session, api::Detail detail)
      : out_(out), session_(session), detail_(detail) {}

  void queue_call(const QueueCall& call) {
    frame(call.frame);
    write_queue_call(begin_line(1), call, detail_);
    out_ << '\n';
    is_under_call_ = true;
  }

  void submission(std::size_t index, const CallMapping& mapping, const Coverage& coverage,
                  std::span<const DriverWork> work) {
    const Submission& submission = session_.trace().submissions()[index];
    if (submission.frame) frame(*submission.frame);
    const bool is_under_call = is_under_call_ && !mapping.calls().empty();
    begin_line(is_under_call ? 2 : 1, coverage.all).styled(Style::Heading, "submission ")
        << index << ": " << describe(submission);
    out_ << (mapping ? "\n" : ", with no Vulkan data\n");
    if (!mapping) return;
    const std::size_t depth = is_under_call ? 3 : 2;
    write_driver_line(depth, coverage, {Owner::Preamble, Owner::Housekeeping});
    write_calls(depth, index, mapping, work);
    write_driver_line(depth, coverage, {Owner::Postamble, Owner::Padding, Owner::Chaining, Owner::Unknown});
  }

  void total(const Coverage& coverage) {
    out_ << '\n'
         << counted(coverage.all.packets, "packet") << ": " << coverage.exact_calls << " mapped exactly, "
         << coverage.inferred_calls() << " inferred, " << coverage.driver_packets() << " the driver's own";
    if (coverage.inferred_driver != 0) out_ << " (" << coverage.inferred_driver << " inferred)";
    out_ << ", " << coverage.of(Owner::Unknown).packets << " not mapped\n";
  }

 private:
  void frame(std::uint64_t number) {
    if (frame_ == number) return;
    frame_ = number;
    begin_line(0) << Style::Heading << "frame " << number << Style::Plain << '\n';
  }

  Output& begin_line(std::size_t depth, Cost cost = {}) {
    if (!std::exchange(has_heading_, true)) out_.styled(Style::Dim, " packets  dwords") << '\n';
    return begin_cost_line(out_, depth, cost);
  }

  void write_driver_line(std::size_t depth, const Coverage& coverage, std::initializer_list<Owner> owners) {
    for (const Owner owner : owners) {
      if (coverage.of(owner).packets == 0) continue;
      begin_line(depth, coverage.of(owner)) << (owner == Owner::Unknown ? Style::Warning : Style::Dim);
      out_ << (owner == Owner::Unknown ? "not mapped" : "driver's ");
      if (owner != Owner::Unknown) out_ << name_of(owner);
      write_evidence(out_ << Style::Plain, coverage.of(owner).evidence);
      out_ << '\n';
    }
  }

  void write_calls(std::size_t depth, std::size_t index, const CallMapping& mapping,
                   std::span<const DriverWork> work) {
    for (const OutlineRow& row : outline_of(mapping)) {
      begin_line(depth + row.depth, row.cost);
      const MappedCall& call = *mapping.call(row.call);
      switch (row.kind) {
        case OutlineRow::Kind::CommandBuffer:
          out_.styled(Style::Heading, describe(mapping.command_buffers()[call.command_buffer]));
          break;
        case OutlineRow::Kind::Label:
          out_ << Style::Heading << "label \"" << UserText{call.call.label()} << '"' << Style::Plain;
          break;
        case OutlineRow::Kind::RenderPass: out_.styled(Style::Heading, "render pass"); break;
        case OutlineRow::Kind::Call:
          write_call(out_, call, detail_);
          write_internal_work(out_, call, "  + ");
          break;
      }
      out_ << '\n';
      if (row.kind != OutlineRow::Kind::Call) continue;
      for (const DriverWork& own : driver_work_of(work, mapping, call))
        begin_line(depth + row.depth + 1)
            << Style::Good << "-> " << describe(own, index) << Style::Plain << '\n';
    }
  }

  Output& out_;
  const Session& session_;
  api::Detail detail_;
  std::optional<std::uint64_t> frame_;
  bool is_under_call_ = false;
  bool has_heading_ = false;
};

class CallTreeJson {
 public:
  CallTreeJson(Output& out, const Session& session) : json_(out), session_(session) {}

  void queue_call(const QueueCall& call) {
    json_.begin_record("queue_call");
    api::write_json_members(json_, call.call);
    json_.member("frame", call.frame);
    if (call.parent != nullptr) json_.member("parent", call.parent->id);
    if (call.queue) json_.member("queue_family", call.queue->family).member("queue_index", call.queue->index);
    json_.key("submissions").array(call.submissions).end_record();
  }

  void submission(std::size_t index, const CallMapping& mapping, const Coverage& coverage,
                  std::span<const DriverWork> work) {
    write_submission_record(json_, session_.trace(), index);
    for (const MappedCall& call : mapping.calls()) {
      const MappedCommandBuffer& buffer = mapping.command_buffers()[call.command_buffer];
      if (buffer.recorded->is_host_queue) break;
      if (mapping.call(buffer.first_call) == &call) command_buffer(index, buffer, call);
      write_command_record(json_, mapping, call, index, work);
    }
    coverage_record(index, coverage);
  }

  void total(const Coverage& coverage) { coverage_record(std::nullopt, coverage); }

 private:
  void command_buffer(std::size_t submission, const MappedCommandBuffer& buffer, const MappedCall& first) {
    json_.begin_record("command_buffer")
        .member("submission", submission)
        .member("handle", Hex{buffer.recorded->handle});
    json_.member("name", unless_empty(buffer.recorded->name));
    json_.member("level", buffer.recorded->is_secondary ? "secondary" : "primary")
        .member("batch", buffer.primary->batch);
    json_.key("earlier_labels").array(buffer.earlier_labels);
    json_.member("first_command", first.id)
        .member("commands", buffer.end_call - buffer.first_call)
        .end_record();
  }

  void coverage_record(std::optional<std::size_t> submission, const Coverage& coverage) {
    json_.begin_record("coverage").member("submission", submission).member("packets", coverage.all.packets);
    json_.member("exact", coverage.exact_calls).member("inferred", coverage.inferred_calls());
    json_.member("driver", coverage.driver_packets())
        .member("driver_inferred", coverage.inferred_driver)
        .member("unknown", coverage.of(Owner::Unknown).packets)
        .end_record();
  }

  JsonWriter json_;
  const Session& session_;
};

/// Each call outside command buffers comes ahead of its submissions.
template <class View>
void visit_call_tree(const Session& session, Range range, View view, Shown shown = Shown::All) {
  Coverage total;
  for (const TimelineItem& item : timeline_of(session, range)) {
    if (item.queue_call != nullptr) {
      if (shown == Shown::All || item.queue_call->parent == nullptr) view.queue_call(*item.queue_call);
      continue;
    }
    const std::shared_ptr<const Contents> contents = session.trace().contents(item.submission);
    const CallMapping mapping{session, item.submission, contents, Causes::LeftOut};
    const Coverage coverage = coverage_of(session, item.submission, mapping);
    if (shown == Shown::All || mapping.calls().empty() || mapping.calls()[0].host == nullptr) {
      view.submission(item.submission, mapping, coverage,
                      mapping ? find_driver_work(session, item.submission, contents, mapping)
                              : std::vector<DriverWork>{});
    }
    total += coverage;
  }
  view.total(total);
}

}  // namespace

Output& begin_cost_line(Output& out, std::size_t depth, Cost cost) {
  constexpr std::size_t kColumn = 8;
  constexpr std::size_t kDeepest = 40;
  for (const std::uint64_t number : {cost.packets, cost.dwords.count}) {
    const std::string text =
        cost.packets == 0 ? "" : (cost.evidence == Evidence::Exact ? "" : "~") + std::to_string(number);
    out.spaces(text.size() < kColumn ? kColumn - text.size() : 1) << text;
  }
  return out.spaces(2 + 2 * std::min(depth, kDeepest));
}

void write_queue_call(Output& out, const QueueCall& call, api::Detail detail) {
  out.styled(Style::Call, call.call.name()) << '(';
  if (call.call.kind() != CallKind::Submit || detail == api::Detail::Full) {
    api::write_arguments(out, call.call, detail);
  } else {
    write_submit_arguments(out, call.call);
  }
  out << ')';
  if (call.queue) out << " on " << describe(*call.queue);
}

void write_call_tree(Output& out, const Session& session, Range submissions, api::Detail detail,
                     Shown shown) {
  visit_call_tree(session, submissions, CallTreeText{out, session, detail}, shown);
}

void write_call_tree_json(Output& out, const Session& session, Range submissions) {
  JsonWriter json{out};
  for (std::size_t device = 0; device < session.trace().devices.size(); ++device)
    write_device_record(json, session.trace(), device);
  write_submissions_json(out, session, submissions);
}

void write_submissions_json(Output& out, const Session& session, Range submissions) {
  visit_call_tree(session, submissions, CallTreeJson{out, session});
}

}  // namespace pm4
