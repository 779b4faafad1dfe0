#include "report/disassemble.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "codec/assembly/disassembler.hpp"
#include "cp/packet_reads.hpp"
#include "support/text.hpp"
#include "trace/submission_reader.hpp"
#include "trace/walker.hpp"

namespace pm4 {
namespace {

class AssemblyListing {
 public:
  AssemblyListing(Output& out, const Session& session) : out_(out), session_(session) {}

  void add(const LoadedSubmission& submission) {
    std::set<std::tuple<Vmid, std::optional<Address>, Dwords>> written;
    has_begun_ = false;
    const Memory* memory = submission.contents->memory.get();
    const Submission& header = session_.trace().submissions()[submission.index];
    const Vmid vmid = header.vmid.value_or(0);
    std::optional<PacketReads> reads;
    if (memory != nullptr) {
      reads.emplace(session_.trace().device_of(submission.index).gpu, header.engine, [&](Address va) {
        const DwordView view = memory->read(vmid, va, Dwords{1});
        return view.size() == 1 && view.is_known(0) ? std::optional{view.dwords[0]} : std::nullopt;
      });
    }
    for (Walker walker{session_, submission.index, submission.contents}; const Step* step = walker.next();
         walker.skip_padding()) {
      if (reads) reads->visit(*step);
      if (step->kind != Step::Kind::EnterIb) continue;
      const Ib& ib = *step->ib;
      // Each root is followed by all that it leads to, which is how the text is read back.
      if (ib.link == Ib::Link::Root) written.clear();
      if (ib.link == Ib::Link::Root || written.emplace(ib.vmid, ib.va, ib.size).second)
        write_ib(submission.index, ib);
    }
    if (!reads) return;
    for (const AddressRange& range : reads->finish()) write_data(*memory, vmid, range);
  }

  void finish() {
    if (!has_target_ && !session_.trace().devices.empty())
      write_assembly_target(out_, session_.trace().devices[0].gpu, Queue::Gfx);
  }

 private:
  /// The stretches of a range that are known.
  void write_data(const Memory& memory, Vmid vmid, const AddressRange& range) {
    const Dwords size = to_dwords(range.size);
    for (Dwords done; done < size;) {
      const DwordView view = memory.read(vmid, range.va + done, size - done);
      std::size_t known = 0;
      while (known < view.size() && view.is_known(known)) ++known;
      if (known != 0) write_assembly_data(out_, range.va + done, view.slice(0, known));
      done += view.size() == 0 ? memory.gap(vmid, range.va + done, size - done)
                               : Dwords{std::max<std::size_t>(known, 1)};
    }
  }

  /// Numbers the queues of each engine from 0, as they are met.
  std::size_t queue_index_of(const Submission& submission) {
    std::map<QueueId, std::size_t>& known = queues_[submission.engine];
    return known.try_emplace(submission.queue(submission.engine), known.size()).first->second;
  }

  void write_ib(std::size_t submission, const Ib& ib) {
    const Gpu gpu = session_.trace().device_of(submission).gpu;
    const Queue queue = queue_of(ib.engine);
    const bool has_packets = is_decoded(ib.engine) && ib.dwords.size() != 0;
    const std::size_t index = queue_index_of(session_.trace().submissions()[submission]);
    if (has_packets && (!has_target_ || gpu != gpu_ || queue != queue_ || index != queue_index_)) {
      write_assembly_target(has_target_ ? out_ << '\n' : out_, gpu, queue, index);
      queue_index_ = index;
      has_target_ = true;
      gpu_ = gpu;
      queue_ = queue;
    }
    out_ << '\n';
    const bool is_all_there_is = session_.trace().submissions().size() == 1 && ib.ordinal == 0 && !ib.va;
    if (!is_all_there_is || !has_packets) write_heading(submission, ib, has_packets);
    if (has_packets) write_statements(out_, ib.dwords, gpu.target(queue));
  }

  void write_heading(std::size_t submission, const Ib& ib, bool has_packets) {
    out_ << Style::Dim << "# Submission " << submission << ", " << name_of(ib.link) << ", "
         << counted(ib.size.count, "dword");
    if (!has_packets && ib.va) out_ << " at " << *ib.va;
    if (!is_decoded(ib.engine)) {
      out_ << ": left out, as " << name_of(ib.engine) << " is not PM4";
    } else if (ib.status != Ib::Status::Present) {
      out_ << ": " << name_of(ib.status);
    }
    out_ << Style::Plain << '\n';
    if (!has_packets) return;
    if (!std::exchange(has_begun_, true)) {
      out_.styled(Style::Heading, ".submission");
      if (const auto frame = session_.trace().submissions()[submission].frame) out_ << " frame=" << *frame;
      out_ << '\n';
    }
    out_ << Style::Heading << ".ib";
    if (ib.va && ib.kind() != Root::Kind::Ring) out_ << ' ' << *ib.va;
    if (ib.link == Ib::Link::Root && ib.root->is_preamble) out_ << " preamble";
    if (ib.link == Ib::Link::Root && ib.root->is_constant_engine) out_ << " constant_engine";
    out_ << Style::Plain << '\n';
  }

  Output& out_;
  const Session& session_;
  /// What the text last named.
  bool has_target_ = false;
  Gpu gpu_ = Generation::Gfx6;
  Queue queue_ = Queue::Gfx;
  std::size_t queue_index_ = 0;
  bool has_begun_ = false;  ///< Whether this submission has its `.submission`.
  std::map<Engine, std::map<QueueId, std::size_t>> queues_;
};

}  // namespace

void write_assembly(Output& out, const Session& session, Range submissions) {
  write_assembly_version(out);
  AssemblyListing listing{out, session};
  for (SubmissionReader reader{session, submissions}; const LoadedSubmission* next = reader.next();)
    listing.add(*next);
  listing.finish();
}

}  // namespace pm4
