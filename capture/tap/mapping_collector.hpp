#pragma once

#include <cstdint>
#include <vector>

#include "trace/buffer_map.hpp"

namespace pm4::tap {

/// While one exists, it keeps the GPU addresses that its thread maps, sparse ranges included.
class MappingCollector {
 public:
  MappingCollector() noexcept;
  ~MappingCollector();
  MappingCollector(const MappingCollector&) = delete;
  MappingCollector& operator=(const MappingCollector&) = delete;

  static void on_map(std::uint64_t card, const Mapping& mapping);

  std::uint64_t device = 0;  ///< As Submission::device has it, if there are mappings.
  std::vector<Mapping> mappings;

 private:
  MappingCollector* outer_;
};

}  // namespace pm4::tap
