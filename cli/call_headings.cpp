#include "cli/call_headings.hpp"

#include "analysis/mapping/call_text.hpp"

namespace pm4::cli {

const MappedCall* CallCursor::next_before(std::uint64_t packet) {
  if (next_ == mapping_.calls().size()) return nullptr;
  // In a gang, the other engine's IB may come before the place of the calls that wrote it.
  const CallIndex writer = mapping_.run_at(packet).call;
  const bool is_due = mapping_.call(next_)->first_packet <= packet || (writer != kNoCall && next_ <= writer);
  return is_due ? next() : nullptr;
}

void CallHeadings::before(const Step& step) {
  if (!mapping_ || step.kind != Step::Kind::Packet) return;
  while (const MappedCall* call = cursor_.next_before(step.id.index)) print_call(*call, step.ib->depth);
  const PacketRun& run = mapping_.run_at(step.id.index);
  const bool is_same = run.owner == current_.owner && run.call == current_.call &&
                       run.cause == current_.cause && run.is_internal == current_.is_internal;
  if (!is_same && run.owner != Owner::Padding) print_change(run, step.ib->depth);
}

void CallHeadings::finish() {
  while (const MappedCall* call = cursor_.next()) print_call(*call, 0);
}

void CallHeadings::print_call(const MappedCall& call, std::size_t depth) {
  Output& out = listing_.begin_line(depth);
  write_call(out, call, detail_ == Detail::Full ? vulkan::Detail::Full : vulkan::Detail::Brief);
  if (call.packets == 0) out.styled(Style::Dim, " - no packets");
  out << '\n';
  current_ = {.call = static_cast<CallIndex>(&call - mapping_.calls().data()), .owner = Owner::Call};
}

void CallHeadings::print_change(const PacketRun& run, std::size_t depth) {
  Output& out = listing_.begin_line(depth) << Style::Call;
  const auto name = [&](CallIndex index) {
    out << '#' << mapping_.call(index)->id << ' ' << mapping_.call(index)->call.name();
  };
  if (run.owner == Owner::Unknown) {
    out << "(not mapped to a call)";
  } else if (run.owner != Owner::Call) {
    out << "(the driver's " << name_of(run.owner) << ')';
  } else if (run.cause != kNoCall) {
    out << "  (state for ";
    name(run.cause);
    out << ", inferred)";
  } else {
    out << (run.is_internal ? "  (internal work of " : "  (back to ");
    name(run.call);
    out << ')';
  }
  out << Style::Plain << '\n';
  current_ = run;
}

}  // namespace pm4::cli
