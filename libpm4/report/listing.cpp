#include "report/listing.hpp"

#include "report/describe.hpp"
#include "support/text.hpp"
#include "trace/fence.hpp"

namespace pm4 {
namespace {

/// Without handles to tell them apart, only their number means anything.
void list_syncobjs(Output& out, std::string_view verb, const std::vector<SyncPoint>& points,
                   bool has_handles) {
  if (has_handles) {
    for (const SyncPoint& point : points) out << "  " << verb << ' ' << describe(point) << '\n';
  } else if (!points.empty()) {
    out << "  " << verb << ' ' << counted(points.size(), "syncobj") << '\n';
  }
}

}  // namespace

void Listing::begin_submission(std::size_t index) {
  flush();
  const Submission& submission = trace_.submissions()[index];
  if (device_) out_ << '\n';
  if (device_ != submission.device) {
    out_ << Style::Heading << "GPU " << describe_device_of(trace_, index) << Style::Plain << '\n';
    device_ = submission.device;
  }
  out_ << Style::Heading << "Submission " << index << ": " << describe(submission) << Style::Plain << '\n';
  list_syncobjs(out_, "waits for", submission.waits, has_sync_handles(trace_, index));
  for (const Dependency& other : submission.dependencies) out_ << "  waits for " << describe(other) << '\n';
  list_syncobjs(out_, "signals", submission.signals, has_sync_handles(trace_, index));
}

void Listing::add(const Step& step) {
  if (step.kind == Step::Kind::Packet) {
    add_packet(step);
    return;
  }
  flush();
  if (step.kind == Step::Kind::EnterIb) enter(*step.ib);
}

Output& Listing::begin_line(std::size_t depth) {
  flush();
  write_nesting(out_, depth);
  return out_;
}

void Listing::flush() {
  if (padding_packets_ == 0) return;
  write_padding(out_, padding_place_, padding_, padding_packets_, detail_);
  padding_ = {};
  padding_packets_ = 0;
}

void Listing::enter(const Ib& ib) {
  begin_line(ib.depth).styled(Style::Control, describe(ib));
  if (ib.status != Ib::Status::Present)
    out_ << " - " << Style::Warning << describe_status(ib) << Style::Plain;
  out_ << '\n';
  if (ib.status == Ib::Status::Foreign && detail_ == Detail::Full) {
    write_raw_dwords(out_, ib.dwords, {Dwords{0}, ib.va, ib.depth});
  }
}

void Listing::add_packet(const Step& step) {
  const Packet& packet = step.packet;
  if (step.is_unreachable && !was_unreachable_) {
    begin_line(step.ib->depth)
            .styled(Style::Warning, "!! the rest of this IB follows a chain, so it never runs")
        << '\n';
  }
  was_unreachable_ = step.is_unreachable;

  if (is_foldable(packet, detail_)) {
    if (padding_packets_++ == 0) padding_place_ = place_of(step);
    padding_ += Dwords{packet.size()};
    return;
  }
  flush();
  const Place place = place_of(step);
  write_packet(out_, packet, place, detail_);
  const bool is_last = packet.offset().count + packet.size() == step.ib->dwords.size();
  if (packet.damage() != Damage::None && !is_last) write_recovery(out_, packet, place);
}

}  // namespace pm4
