#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "capture/virtual/buffer.hpp"
#include "cp/machine/mapped_memory.hpp"
#include "trace/buffer_map.hpp"

namespace pm4::virtual_gpu {

using machine::MappedMemory;

/// The GPU addresses of an open file.
class Vm {
 public:
  /// The range must be free. The buffer is null for a sparse range, and otherwise has the mapping's handle.
  void map(const Mapping& mapping, const std::shared_ptr<Buffer>& buffer);
  void clear(Address va, Bytes size);
  void clear_buffer(std::uint32_t handle);
  const Mapping* find(Address va) const { return space_.find(va); }
  /// Null if there is none.
  std::shared_ptr<Buffer> buffer_at(Address va) const;
  bool overlaps(Address va, Bytes size) const;

  /// The kernel changes page tables only after the jobs that were submitted before. So these jobs, by number,
  /// keep what is unmapped while they are unfinished.
  void add_job(std::size_t job) { jobs_.insert(job); }
  void end_job(std::size_t job);
  /// For a job, or with SIZE_MAX as it is now.
  std::optional<MappedMemory::Extent> translate(Address va, std::size_t job = SIZE_MAX) const;

  std::function<void(Address, Bytes)> on_clear;

 private:
  struct Bound {
    std::shared_ptr<Buffer> buffer;
    std::set<Address> starts;
  };
  struct Retired {
    Mapping mapping;
    std::shared_ptr<Buffer> buffer;
    std::size_t last_job;
  };

  std::shared_ptr<Buffer> buffer_of(const Mapping& mapping) const;

  AddressSpace space_;
  std::map<std::uint32_t, Bound> buffers_;
  std::set<std::size_t> jobs_;
  std::vector<Retired> retired_;
};

/// What the Machine runs a job under.
class JobMemory final : public MappedMemory {
 public:
  JobMemory(const Vm& vm, std::size_t job) : vm_(vm), job_(job) {}

  std::optional<Extent> find(Address va) const override { return vm_.translate(va, job_); }
  /// The clock is real. No shader runs, so every counter stays 0.
  bool measure(Store what, Address va) const override;

 private:
  void store(Address va, std::uint64_t value) const;

  const Vm& vm_;
  std::size_t job_;
};

/// Whether the program still has its memory there.
bool is_mapped_by_program(std::uint64_t address, std::uint64_t size);

}  // namespace pm4::virtual_gpu
