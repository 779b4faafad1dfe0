#pragma once

// Turns the memory instructions of one part of a shader into accesses.

#include <optional>

#include "cp/work/access.hpp"
#include "cp/work/footprint.hpp"
#include "cp/work/range_evaluator.hpp"

namespace pm4 {

/// What a stage's place in the pipeline says of its accesses.
struct StageRole {
  bool fetches_vertices = false;
  bool feeds_rasteriser = false;
  bool tessellates = false;
  /// RADV gives each graphics stage a table of its rings in the first two SGPRs, and a task shader in the
  /// next two.
  bool may_have_ring_table = false;
};

class SiteReader {
 public:
  /// All of these outlive it.
  SiteReader(const isa::Program& program, RangeEvaluator& values, const StageContext& context, StageRole role,
             WorkAccesses& to)
      : program_(program), values_(values), context_(context), math_(context.math), role_(role), to_(to) {}

  void add(const isa::Site& site);

 private:
  using DescriptorNodes = std::array<isa::NodeId, 8>;
  /// The invocations that run an instruction.
  struct Runners {
    IdBounds bounds;
    bool is_certain = true;  ///< All of those within the bounds do.
  };

  std::optional<Runners> runners_of(const isa::Site& site, bool trusts_buffers);
  bool require(IdBounds& bounds, isa::Guard guard, bool trusts_buffers);
  void add_through(const isa::Site& site, const DescriptorNodes& nodes, WorkAccess access, unsigned choices);
  bool add_each_choice(const isa::Site& site, const DescriptorNodes& nodes, const WorkAccess& access,
                       unsigned choices);
  void add_image(WorkAccess access);
  void add_buffer(const isa::Site& site, WorkAccess access, bool is_certain, bool is_ring);
  void add_pointer(const isa::Site& site, WorkAccess access, const ValueRange& address,
                   std::optional<Address> given, bool is_certain);
  WorkAccess::Unit unit_of(const isa::Site& site, const BufferExtent& buffer, bool is_ring) const;
  const isa::Site* load_of(isa::NodeId id, unsigned depth = 0) const;
  bool reads_ring_table(const isa::Site* site) const;
  void give_up(const WorkAccess& access, std::uint8_t doubts, Unbounded otherwise);
  void merge(const WorkAccess& access);

  const isa::Program& program_;
  RangeEvaluator& values_;
  const StageContext& context_;
  const RangeMath& math_;
  StageRole role_;
  WorkAccesses& to_;
};

}  // namespace pm4
