#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "api/opencl/ties.hpp"
#include "formats/pm4cap/archive.hpp"

namespace pm4::pm4cap {

/// The OpenCL calls of a capture. They are read on first use. What is damaged is left out.
class StoredHostCalls {
 public:
  /// Damage to a schema is added to `notes`.
  StoredHostCalls(std::shared_ptr<const Archive> archive, std::vector<std::string>& notes);
  ~StoredHostCalls();

  std::span<const api::HostCall> all() const;
  /// One for each submission.
  std::vector<opencl::Job> jobs() const;

 private:
  class HostProcess;

  std::shared_ptr<const Archive> archive_;
  std::vector<std::unique_ptr<HostProcess>> processes_;
  std::unordered_map<StreamId, std::size_t> process_of_stream_;
  mutable std::once_flag is_read_;
  mutable std::vector<api::HostCall> calls_;
};

/// Empty unless each call of each command buffer has one. Throws Error.
std::vector<api::Stamp> read_stamps(const api::Submit& submit, const Payload& payload);

}  // namespace pm4::pm4cap
