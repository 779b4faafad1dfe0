#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "analysis/check/context.hpp"
#include "cp/processor.hpp"
#include "trace/mapping_cache.hpp"

namespace pm4::lint {

/// The rules that hold addresses against the buffer map.
class MemoryRules {
 public:
  explicit MemoryRules(Context& context) : context_(&context) {}

  /// Returns whether the buffer map is known.
  bool begin_submission();
  /// `place` stands for the root, which no packet names.
  void check_root(const Ib& ib, const Place& place);
  void visit(const Step& step, const Effects& effects);
  bool is_writable(Address va);
  /// Where mapped memory ends, if that is inside a range whose start is mapped.
  std::optional<Address> early_end(Address va, Bytes size);

 private:
  const BufferMap::Entry* find(Address va);
  void check_arguments(const Step& step, const AddressUse& use);
  bool is_plainly_mapped(const AddressUse& use);
  bool is_mapped_unswizzled(AddressUse use);
  bool is_wait_for_no_backend(const Effects& effects, const AddressUse& use);
  void check_mapping(const Place& place, const AddressUse& use, std::string_view doubt);
  void report_absent(const Place& place, const AddressUse& use, Address absent, std::string_view doubt);
  std::optional<Address> unshifted(Address va);

  Context* context_;
  const BufferMap* buffers_ = nullptr;
  std::optional<MappingCache> mappings_;
  /// The upper 32 bits of the mappings of each map, made on first use.
  std::map<const BufferMap*, std::vector<std::uint64_t>> upper_halves_;
};

}  // namespace pm4::lint
