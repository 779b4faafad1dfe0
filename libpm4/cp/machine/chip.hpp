#pragma once

// What the queues of a Machine share.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "cp/machine/machine.hpp"
#include "cp/machine/machine_memory.hpp"
#include "cp/machine/packet_cache.hpp"
#include "cp/work/access_reader.hpp"

namespace pm4::machine {

class Background;

/// A job that was submitted and has not ended.
struct ActiveJob {
  Job job;
  View view;
  std::shared_ptr<const Contents> contents;  ///< Null until it starts.
  std::size_t queues_left = 1;
};

/// A view of the Machine's memory, for the parts of cp that read a trace's. It lacks what a shader is seen to
/// write, but not all that an unbounded one may.
class ViewedMemory final : public Memory {
 public:
  explicit ViewedMemory(const MachineMemory& memory) : memory_(&memory) {}

  /// Lets go of what was read so far.
  void look_through(const View& view) {
    view_ = &view;
    held_.clear();
  }
  DwordView read(Vmid vmid, Address va, Dwords size) const override {
    const Span whole = Span::of(locate(vmid, va), to_bytes(size));
    const Dwords known{(memory_->first_doubted(whole) - whole.start) / 4};
    return held_.emplace_back(memory_->fetch(*view_, whole.start, known, false)).view;
  }
  Dwords size() const override { return view_->saved != nullptr ? view_->saved->size() : Dwords{}; }

 private:
  const MachineMemory* memory_;
  const View* view_ = nullptr;
  mutable std::vector<SharedDwords> held_;
};

class Chip {
 public:
  Chip(Gpu of, Options with) : gpu(of), options(std::move(with)) {}

  void write(const View& view, const Write& write, const Site& writer);
  void note(const Caveat& caveat);
  void clear_caveats() {
    caveats.clear();
    caveat_places_.clear();
  }
  /// What a draw or dispatch may write, and a number that changes when that does.
  std::pair<const WorkAccesses&, std::uint64_t> writes_of(const ActiveJob& job, const Packet& work,
                                                          const RegisterState& state, Vmid vmid);

  const Gpu gpu;
  const Options options;
  MachineMemory memory;
  PacketCache packets;
  std::optional<Fault> fault;
  std::vector<Caveat> caveats;
  Machine::Counts counts;
  std::vector<const Background*> backgrounds;  ///< Of the queues that are running a job.
  Vmid last_vmid = 0;                          ///< Of the IB that was fetched last.
  bool has_gds = false;                        ///< Whether a packet has written it.

 private:
  using CaveatKey = std::tuple<Caveat::Kind, std::size_t, std::size_t, std::optional<Address>, Dwords>;

  std::map<CaveatKey, std::size_t> caveat_places_;
  ViewedMemory viewed_{memory};
  AccessReader reader_{AccessReader::Wanted::Writes};
  std::optional<std::size_t> reader_job_;
};

}  // namespace pm4::machine
