#include "cp/machine/chip.hpp"

#include <utility>

namespace pm4::machine {

void Chip::write(const View& view, const Write& write, const Site& writer) {
  if (!memory.apply(view, write, writer)) note({Caveat::Kind::Opaque, writer});
  if (write.span.start >= kGds) {
    has_gds |= write.span.start < kConstantRam;
  } else if (reader_job_) {
    reader_.note_write(Address{write.span.start}, Bytes{write.span.size()});
  }
}

void Chip::note(const Caveat& caveat) {
  ++counts.caveats;
  const Site& site = caveat.site;
  const CaveatKey key{caveat.kind, site.job, site.root, site.va, site.offset};
  if (const auto known = caveat_places_.find(key); known != caveat_places_.end()) {
    ++caveats[known->second].count;
  } else if (caveats.size() < kMostCaveats) {
    caveat_places_.emplace(key, caveats.size());
    caveats.push_back(caveat);
  }
}

std::pair<const WorkAccesses&, std::uint64_t> Chip::writes_of(const ActiveJob& job, const Packet& work,
                                                              const RegisterState& state, Vmid vmid) {
  viewed_.look_through(job.view);
  if (std::exchange(reader_job_, job.job.number) != job.job.number) reader_.begin(gpu, &viewed_);
  const WorkAccesses& accesses = reader_.read(work, state, vmid);
  return {accesses, reader_.version()};
}

}  // namespace pm4::machine
