#pragma once

// The values that steer one wave of a dispatch: its addresses, its masks and its jumps.

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/kernel_run/kernel_run.hpp"
#include "analysis/kernel_run/lane_values.hpp"
#include "cp/isa/program.hpp"
#include "cp/work/extents.hpp"
#include "cp/work/stage_inputs.hpp"

namespace pm4 {

class WaveValues {
 public:
  /// All of these outlive it. The inputs have the code, the wave size and a workgroup of up to 1024.
  WaveValues(const isa::Program& program, const StageInputs& inputs, const Memory& memory, Vmid vmid);

  std::uint32_t waves() const { return (threads_ + program_.wave_size - 1) / program_.wave_size; }
  /// Of the first workgroup.
  void begin(std::uint32_t wave);
  const LaneMath& math() const { return math_; }
  std::uint32_t first_id() const { return wave_ * program_.wave_size; }
  /// The first size of the workgroup that is not 1.
  std::uint32_t row() const { return size_[0] > 1 ? size_[0] : size_[1] > 1 ? size_[1] : size_[2]; }

  bool steers(isa::NodeId id) const { return steers_[id]; }
  LaneValues& operator[](isa::NodeId id) { return values_[id]; }
  /// For a node that is no phi, after its operands.
  void work_out(isa::NodeId id);
  /// Of a test, in all waves so far.
  Divergence divergence_of(isa::NodeId test) const { return divergence_[test]; }

  std::optional<DescriptorWords> descriptor_of(const isa::Site& site) const;
  /// Of a site that has no image.
  LaneValues addresses_of(const isa::Site& site) const;

 private:
  void find_what_steers();
  LaneValues initial_sgpr(std::uint32_t number) const;
  void set_ids(std::size_t vgpr, LaneValues& to) const;
  void count_lanes_below(const isa::Node& node, LaneValues& to) const;
  LaneValues load(const isa::Node& node) const;
  LaneValues test(isa::NodeId id);

  const isa::Program& program_;
  const StageInputs& inputs_;
  const Memory& memory_;
  Vmid vmid_;
  Extent size_;
  std::uint32_t threads_ = 1;
  std::uint32_t wave_ = 0;
  LaneMath math_{1};
  std::vector<bool> steers_;
  std::vector<LaneValues> values_;
  std::vector<Divergence> divergence_;
};

}  // namespace pm4
