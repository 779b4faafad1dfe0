#include "analysis/kernel_run/wave_values.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

namespace pm4 {

WaveValues::WaveValues(const isa::Program& program, const StageInputs& inputs, const Memory& memory,
                       Vmid vmid)
    : program_(program),
      inputs_(inputs),
      memory_(memory),
      vmid_(vmid),
      size_(*inputs.resources.workgroup_size),
      steers_(program.nodes.size()),
      values_(program.nodes.size()),
      divergence_(program.nodes.size(), Divergence::WholeWaves) {
  const Grid& grid = inputs.grid;
  for (std::size_t axis = 0; axis < size_.size(); ++axis) {
    if (grid.last_group_size && (*grid.workgroups)[axis] == 1)
      size_[axis] = std::min(size_[axis], (*grid.last_group_size)[axis]);
    threads_ *= size_[axis];
  }
  find_what_steers();
}

void WaveValues::find_what_steers() {
  std::vector<isa::NodeId> pending{isa::kZero};
  for (const isa::Site& site : program_.sites) {
    pending.insert(pending.end(), {site.exec, site.pointer, site.index, site.offset, site.scalar_offset});
    pending.insert(pending.end(), site.descriptor.begin(), site.descriptor.end());
  }
  for (const isa::BlockValues& block : program_.block_values) pending.push_back(block.jumps);
  for (const isa::Arithmetic& each : program_.arithmetic) pending.push_back(each.exec);
  for (const isa::Fork& fork : program_.forks) {
    pending.insert(pending.end(), fork.tests.begin(), fork.tests.end());
    pending.insert(pending.end(), {fork.before, fork.after});
  }
  while (!pending.empty()) {
    const isa::NodeId id = pending.back();
    pending.pop_back();
    if (steers_[id]) continue;
    steers_[id] = true;
    const isa::Node& node = program_.nodes[id];
    if (node.has_operands()) pending.insert(pending.end(), {node.a, node.b, node.c});
    if (node.op != isa::Op::Phi) continue;
    for (const isa::NodeId input : program_.inputs_of(node)) pending.push_back(input);
  }
}

void WaveValues::begin(std::uint32_t wave) {
  wave_ = wave;
  math_ = LaneMath{std::min(program_.wave_size, threads_ - first_id())};
}

LaneValues WaveValues::initial_sgpr(std::uint32_t number) const {
  const Extent& group = inputs_.grid.first_group;
  const InitialSgpr sgpr = inputs_.sgpr(number);
  switch (sgpr.kind) {
    case InitialSgpr::Kind::Value: return LaneValues::exactly(sgpr.value);
    case InitialSgpr::Kind::GroupId: return LaneValues::exactly(group[sgpr.value], LaneValues::kGroup);
    case InitialSgpr::Kind::GroupIdYz:
      return LaneValues::exactly(group[1] | group[2] << 16, LaneValues::kGroup);
    case InitialSgpr::Kind::GroupSize: return LaneValues::exactly(waves() | wave_ << 6 | wave_ << 20);
    case InitialSgpr::Kind::WaveId: return LaneValues::exactly(wave_ << 25);
    default: return {};
  }
}

void WaveValues::set_ids(std::size_t vgpr, LaneValues& to) const {
  math_.set_unknown(to, false, LaneValues::kLane);
  if (inputs_.packs_ids && vgpr != 0) return;
  for (std::uint32_t lane = 0; lane < math_.count(); ++lane) {
    const std::uint32_t flat = first_id() + lane;
    const Extent id{flat % size_[0], flat / size_[0] % size_[1], flat / size_[0] / size_[1]};
    to.lanes[lane] = inputs_.packs_ids ? id[0] | id[1] << 10 | id[2] << 20 : id[vgpr];
  }
  to.known = math_.all();
  math_.settle(to);
}

void WaveValues::count_lanes_below(const isa::Node& node, LaneValues& to) const {
  const LaneValues& mask = values_[node.a];
  math_.set_unknown(to, false, mask.sources | LaneValues::kLane);
  if (!mask.is_exact()) return;
  const std::uint64_t bits = node.op == isa::Op::CountLow ? mask.shared : mask.shared << 32;
  for (std::uint32_t lane = 0; lane < math_.count(); ++lane)
    to.lanes[lane] = static_cast<std::uint64_t>(std::popcount(bits & ((std::uint64_t{1} << lane) - 1)));
  to.known = math_.all();
  math_.settle(to);
}

std::optional<DescriptorWords> WaveValues::descriptor_of(const isa::Site& site) const {
  DescriptorWords words{};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const LaneValues& word = values_[site.descriptor[i]];
    if (!word.is_exact()) return std::nullopt;
    words[i] = static_cast<std::uint32_t>(word.shared);
  }
  return words;
}

LaneValues WaveValues::addresses_of(const isa::Site& site) const {
  const isa::Instruction& instruction = site.instruction;
  // Where there are two offsets, they only shift the pattern.
  LaneValues sum = LaneValues::exactly(instruction.opcode->has(isa::Opcode::kTwice)
                                           ? 0
                                           : static_cast<std::uint64_t>(std::int64_t{instruction.immediate}));
  LaneValues next;
  const auto add = [&](const LaneValues& part) {
    math_.apply({.op = isa::Op::Add, .is_wide = true}, sum, part, next);
    std::swap(sum, next);
  };
  for (const isa::NodeId part : {site.pointer, site.offset, site.scalar_offset}) {
    if (part != isa::kZero) add(values_[part]);
  }
  if (instruction.space != isa::Space::Buffer) return sum;
  LaneValues base;
  LaneValues stride;
  if (const std::optional<DescriptorWords> words = descriptor_of(site)) {
    const BufferExtent buffer = BufferExtent::of(*words, inputs_.gpu.generation, true);
    base = LaneValues::exactly(buffer.va.value());
    stride = LaneValues::exactly(buffer.stride);
  }
  add(base);
  if (site.index == isa::kZero) return sum;
  math_.apply({.op = isa::Op::Mul, .is_wide = true}, values_[site.index], stride, base);
  add(base);
  return sum;
}

LaneValues WaveValues::load(const isa::Node& node) const {
  const isa::Site& site = program_.sites[node.a];
  const LaneValues address = addresses_of(site);
  if (!address.is_exact() || site.instruction.space == isa::Space::Scratch)
    return {.sources = address.sources};
  const DwordView view = memory_.read(vmid_, Address{address.shared / 4 * 4} + Dwords{node.value}, Dwords{1});
  if (view.size() == 0 || !view.is_known(0)) return {.sources = address.sources};
  const unsigned bytes = site.instruction.opcode->count;
  return LaneValues::exactly(
      bytes >= 4 ? view.dwords[0] : view.dwords[0] >> (address.shared % 4 * 8) & ((1U << bytes * 8) - 1),
      address.sources);
}

LaneValues WaveValues::test(isa::NodeId id) {
  const isa::Node& node = program_.nodes[id];
  const LaneValues& a = values_[node.a];
  const LaneValues& b = values_[node.b];
  const LaneValues& exec = values_[node.c];
  const LaneValues mask = math_.compare(node, a, b);
  const std::uint64_t running = exec.maybe_set() & math_.all();
  const std::uint64_t lanes = running != 0 ? running : math_.all();
  constexpr std::uint8_t kBoth = LaneValues::kLane | LaneValues::kGroup;
  Divergence seen = (mask.sources & kBoth) == kBoth ? Divergence::Lane : Divergence::WholeWaves;
  if ((mask.shared & lanes) != 0 && (~mask.maybe_set() & lanes) != 0) {
    seen = running != 0 ? Divergence::Splits : Divergence::Lane;
  } else if ((~mask.known & lanes) != 0 && !(a.is_uniform() && b.is_uniform()) && math_.count() > 1) {
    seen = (mask.sources & LaneValues::kData) != 0 ? Divergence::Data : Divergence::Lane;
  }
  divergence_[id] = std::max(divergence_[id], seen);
  LaneValues result;
  math_.apply({.op = isa::Op::And, .is_wide = true}, mask, exec, result);
  result.shared &= math_.all();
  result.known |= ~math_.all();
  return result;
}

void WaveValues::work_out(isa::NodeId id) {
  using enum isa::Op;
  const isa::Node& node = program_.nodes[id];
  LaneValues& to = values_[id];
  switch (node.op) {
    case Data: return math_.set_unknown(to, false, LaneValues::kData);
    case Constant: to = LaneValues::exactly(node.value); return;
    case Sgpr: to = initial_sgpr(static_cast<std::uint32_t>(node.value)); return;
    case Vgpr: return set_ids(node.value, to);
    case AllLanes: to = LaneValues::exactly(math_.all()); return;
    case Pc: to = LaneValues::exactly(inputs_.code->value() + node.value); return;
    case Load: to = load(node); return;
    case Select:
      if (!values_[node.c].is_exact()) return math_.either(values_[node.a], values_[node.b], to);
      to = values_[values_[node.c].shared != 0 ? node.a : node.b];
      to.sources |= values_[node.c].sources;
      return;
    case Blend: return math_.blend(values_[node.c], values_[node.a], values_[node.b], to);
    case Compare:
      to = math_.compare(node, values_[node.a], values_[node.b]);
      to.shared &= 1;
      to.known |= ~std::uint64_t{1};
      return;
    case Test: to = test(id); return;
    case FirstLane: {
      const LaneValues& from = values_[node.a];
      const LaneValues& exec = values_[node.c];
      const auto lane = static_cast<std::uint32_t>(std::countr_zero(exec.maybe_set())) % math_.count();
      const bool is_known =
          !from.is_offset() && (from.is_uniform() || ((exec.known & from.known) >> lane & 1) != 0);
      to = is_known ? LaneValues::exactly(from.at(lane)) : LaneValues{};
      to.sources = from.sources & LaneValues::kGroup;
      return;
    }
    case CountLow:
    case CountHigh: return count_lanes_below(node, to);
    case Uniform: return math_.set_unknown(to, true, 0);
    default: return math_.apply(node, values_[node.a], values_[node.b], to);
  }
}

}  // namespace pm4
