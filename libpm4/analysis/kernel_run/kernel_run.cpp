#include "analysis/kernel_run/kernel_run.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include "analysis/kernel_run/lane_pattern.hpp"
#include "analysis/kernel_run/wave_walk.hpp"
#include "cp/occupancy.hpp"
#include "cp/shader_code.hpp"

namespace pm4 {
namespace {

/// What certainly runs, and all that may.
struct Count {
  std::uint64_t certain = 0;
  std::uint64_t possible = 0;

  void add(Count lanes, std::uint64_t each) {
    certain += lanes.certain * each;
    possible += lanes.possible * each;
  }
};

struct SiteTally {
  KernelAccess access;
  Count bytes;
  bool has_run = false;
  bool is_lost = false;  ///< Its addresses were not known at some time.
  /// Not scratch, nor a scalar load of what is the same throughout the dispatch, as an argument is.
  bool is_listed = false;
  std::optional<std::uint64_t> last_address;
  std::uint32_t looks = 0;  ///< In this wave.
};

class KernelTally {
 public:
  KernelTally(const isa::Program& program, const StageInputs& inputs, WaveValues& values,
              const Throughput& chip)
      : program_(program),
        inputs_(inputs),
        values_(values),
        chip_(chip),
        sites_(program.sites.size()),
        forks_(program.forks.size()) {}

  void begin_wave() {
    for (SiteTally& site : sites_) site.looks = 0;
  }

  void visit(std::uint32_t block, Reach reach) {
    for (const isa::Site& site : std::ranges::equal_range(program_.sites, block, {}, &isa::Site::block))
      visit_site(site, sites_[static_cast<std::size_t>(&site - program_.sites.data())], reach);
    for (const isa::Fork& fork : std::ranges::equal_range(program_.forks, block, {}, &isa::Fork::block)) {
      Divergence& known = forks_[static_cast<std::size_t>(&fork - program_.forks.data())];
      if (fork.after != isa::kZero) known = std::max(known, divergence_by_mask(fork));
    }
    if (reach == Reach::No) return;
    for (const isa::Arithmetic& each :
         std::ranges::equal_range(program_.arithmetic, block, {}, &isa::Arithmetic::block)) {
      const Count lanes = lanes_in(each.exec, reach);
      const bool is_set_up = each.result != isa::kData &&
                             (values_.steers(each.result) || program_.nodes[each.result].is_uniform);
      if (lanes.possible == 0) continue;
      if (each.opcode == nullptr || each.opcode->action == isa::Action::Matrix) {
        has_other_instruction_ = true;
        continue;
      }
      all_operations_.add(lanes, each.opcode->count);
      if (!is_set_up) {
        operations_.add(lanes, each.opcode->count);
        has_doubles_ |= each.opcode->has(isa::Opcode::kDouble);
      }
    }
  }

  /// After a wave whose loops were all counted.
  void keep_counts() {
    kept_operations_ = operations_;
    kept_all_operations_ = all_operations_;
    kept_bytes_ = {};
    for (const SiteTally& site : sites_) {
      if (site.is_listed && site.access.space != KernelAccess::Space::Lds) kept_bytes_.add(site.bytes, 1);
    }
  }

  std::vector<KernelAccess> accesses() const {
    std::vector<KernelAccess> all;
    for (const SiteTally& site : sites_) {
      if (!site.is_listed) continue;
      all.push_back(site.access);
      if (site.is_lost) all.back().pattern.reset();
    }
    std::ranges::sort(all, {}, &KernelAccess::instruction);
    return all;
  }

  std::vector<KernelBranch> branches() const {
    std::vector<KernelBranch> all;
    for (const isa::Fork& fork : program_.forks) {
      Divergence most = forks_[all.size()];
      for (const isa::NodeId test : fork.tests) most = std::max(most, values_.divergence_of(test));
      all.push_back({to_bytes(Dwords{fork.at}), most});
    }
    std::ranges::sort(all, {}, &KernelBranch::instruction);
    return all;
  }

  Intensity intensity(Intensity::Doubt doubt, std::optional<double> ridge) const {
    using enum Intensity::Doubt;
    // Some chips take this many times as long for 64 bits.
    constexpr double kSlowestDoubles = 64;
    if (doubt == None) doubt = has_other_instruction_ ? Instruction : lacks_size_ ? AccessSize : None;
    if (doubt != None) return {.ridge = ridge, .doubt = doubt};
    const auto is_above = [](std::uint64_t ops, std::uint64_t of, double limit) {
      return static_cast<double>(ops) >= limit * static_cast<double>(of);
    };
    const Count& bytes = kept_bytes_;
    // A search by hash does all its work for a branch or an address.
    const bool set_up_decides = ridge && !is_above(kept_operations_.possible, bytes.possible, *ridge) &&
                                is_above(kept_all_operations_.possible, bytes.possible, *ridge);
    const Count& operations = set_up_decides ? kept_all_operations_ : kept_operations_;
    Intensity result{operations.possible, bytes.possible,
                     operations.certain != operations.possible || bytes.certain != bytes.possible, ridge};
    if (operations.possible + bytes.possible == 0 || !ridge) {
      result.doubt = ridge ? Idle : Chip;
    } else if (const bool computes = is_above(operations.possible, bytes.possible, *ridge);
               operations.certain + bytes.certain != 0 &&
               is_above(operations.certain, bytes.certain, *ridge) != computes) {
      result.doubt = Branches;
    } else if (!computes && has_doubles_ &&
               is_above(operations.possible, bytes.possible, *ridge / kSlowestDoubles)) {
      result.doubt = Precision;
    } else {
      result.bound = computes ? Intensity::Bound::Arithmetic : Intensity::Bound::Memory;
    }
    return result;
  }

 private:
  Count lanes_in(isa::NodeId exec, Reach reach) const {
    const auto count = [this](std::uint64_t mask) {
      return static_cast<std::uint64_t>(std::popcount(mask & values_.math().all()));
    };
    const LaneValues& mask = values_[exec];
    return {reach == Reach::Yes ? count(mask.shared) : 0, reach != Reach::No ? count(mask.maybe_set()) : 0};
  }

  Divergence divergence_by_mask(const isa::Fork& fork) const {
    const LaneValues& after = values_[fork.after];
    const std::uint64_t before = values_[fork.before].maybe_set() & values_.math().all();
    if ((before & after.shared) != 0 && (before & ~after.maybe_set()) != 0) return Divergence::Splits;
    const bool is_settled =
        before != 0 && (before & ~after.known) == 0 && (after.sources & LaneValues::kGroup) == 0;
    return is_settled ? Divergence::WholeWaves : Divergence::Lane;
  }

  /// False for scratch.
  bool describe(const isa::Site& site, KernelAccess& access) const {
    using enum KernelAccess::Space;
    const isa::Instruction& instruction = site.instruction;
    const Generation generation = inputs_.gpu.generation;
    access.instruction = to_bytes(Dwords{instruction.at});
    access.kind = !site.writes() ? WorkAccess::Kind::Read
                  : site.reads() ? WorkAccess::Kind::Atomic
                                 : WorkAccess::Kind::Write;
    access.space = !site.is_in_memory()                     ? Lds
                   : instruction.space == isa::Space::Image ? Image
                   : site.is_scalar()                       ? Scalar
                                                            : Global;
    const bool has_format = instruction.opcode->has(isa::Opcode::kFormatted);
    access.bytes =
        has_format ? bytes_of_buffer_format(instruction.data_format, generation) : instruction.opcode->count;
    const std::optional<DescriptorWords> words = values_.descriptor_of(site);
    if (instruction.space == isa::Space::Pointer && !site.is_scalar() && values_[site.pointer].is_exact() &&
        site.offset != isa::kZero)
      access.base = Address{values_[site.pointer].shared};
    if (instruction.space == isa::Space::Buffer && words) {
      const BufferExtent buffer = BufferExtent::of(*words, generation, true);
      if (buffer.adds_lane) return false;
      if (buffer.va != Address{}) access.base = buffer.va;
      if (has_format && instruction.format == isa::Format::Mubuf) access.bytes = buffer.element_bytes;
    }
    if (const auto image =
            access.space == Image && words ? ImageExtent::of(*words, generation) : std::nullopt) {
      access.base = image->va;
      access.bytes = (image->view.bits_per_texel + 7U) / 8;
    }
    return instruction.space != isa::Space::Scratch && instruction.space != isa::Space::Gds;
  }

  void look_at_scalar(const isa::Site& site, SiteTally& tally) const {
    const LaneValues address = values_.addresses_of(site);
    const bool is_table = site.instruction.space == isa::Space::Pointer && address.is_exact() &&
                          Address{address.shared}.value() >> 32 == inputs_.code->value() >> 32;
    // What it adds to a descriptor's address is known even where that is not.
    const LaneValues& offset =
        site.instruction.space == isa::Space::Pointer ? address : values_[site.scalar_offset];
    const bool is_in_loop = program_.blocks[site.block].loop != isa::kNoBlock;
    const bool varies = (offset.sources & LaneValues::kGroup) != 0 || (is_in_loop && !offset.is_exact()) ||
                        tally.last_address.value_or(offset.shared) != offset.shared;
    tally.last_address = offset.shared;
    tally.is_listed |= varies && !is_table;
    const std::uint32_t lines = (tally.access.bytes + chip_.cache_line_bytes - 1) / chip_.cache_line_bytes;
    tally.access.pattern = {.lanes = values_.math().count(),
                            .stride = 0,
                            .lines = lines,
                            .fewest_lines = lines,
                            .most_lines = lines};
  }

  void look_at(const isa::Site& site, SiteTally& tally, bool runs) const {
    KernelAccess& access = tally.access;
    if (!describe(site, access)) return;
    if (access.space == KernelAccess::Space::Scalar) return look_at_scalar(site, tally);
    tally.is_listed = true;
    if (access.space == KernelAccess::Space::Image) return;
    const LaneValues addresses = values_.addresses_of(site);
    const std::uint64_t lanes =
        (runs ? values_[site.exec].maybe_set() : LaneValues::kAll) & values_.math().all();
    if ((lanes & ~addresses.known_lanes()) != 0 || access.bytes == 0) {
      tally.is_lost = true;
      access.depends_on_data |= (addresses.sources & LaneValues::kData) != 0;
      return;
    }
    if (!access.base && access.space == KernelAccess::Space::Global && !addresses.is_offset())
      access.base = Address{addresses.at(static_cast<std::size_t>(std::countr_zero(lanes)))};
    const WaveAccess wave{addresses, lanes, access.bytes, values_.first_id(), values_.row()};
    const LanePattern seen = access.space == KernelAccess::Space::Lds
                                 ? pattern_in_lds(wave, chip_, access.kind == WorkAccess::Kind::Atomic)
                                 : pattern_in_memory(wave, chip_);
    const LanePattern before = access.pattern.value_or(seen);
    // The stride is that of the turn with the worst conflict.
    LanePattern& kept = access.pattern.emplace(
        std::pair{seen.bank_ways, seen.lanes} > std::pair{before.bank_ways, before.lanes} ? seen : before);
    kept.most_lines = std::max(before.most_lines, seen.most_lines);
  }

  void visit_site(const isa::Site& site, SiteTally& tally, Reach reach) {
    constexpr std::uint32_t kMaxLooks = 32;
    Count lanes = lanes_in(site.exec, reach);
    if (site.is_scalar())
      lanes = {std::min<std::uint64_t>(lanes.certain, 1), std::min<std::uint64_t>(lanes.possible, 1)};
    const bool runs = lanes.possible != 0;
    // What only would have run gives way to what does.
    if (runs && !std::exchange(tally.has_run, true)) tally = {.has_run = true};
    if (runs == tally.has_run && tally.looks++ < kMaxLooks) look_at(site, tally, runs);
    tally.bytes.add(lanes, tally.access.bytes);
    lacks_size_ |= runs && tally.is_listed && tally.access.bytes == 0;
  }

  const isa::Program& program_;
  const StageInputs& inputs_;
  WaveValues& values_;
  const Throughput& chip_;
  std::vector<SiteTally> sites_;
  std::vector<Divergence> forks_;  ///< For those without tests.
  Count operations_;
  Count kept_operations_;
  Count all_operations_;  ///< With those that serve addresses and branches.
  Count kept_all_operations_;
  Count kept_bytes_;
  bool has_other_instruction_ = false;
  bool has_doubles_ = false;
  bool lacks_size_ = false;
};

bool has_workgroup(const ShaderResources& resources) {
  constexpr std::uint64_t kMaxThreads = 1024;
  const auto [x, y, z] = resources.workgroup_size.value_or(Extent{});
  const std::uint64_t threads = std::uint64_t{x} * y * z;
  return resources.wave_size && threads != 0 && threads <= kMaxThreads;
}

}  // namespace

std::optional<KernelRun> analyse_kernel(Gpu gpu, const Packet& dispatch, const RegisterState& state,
                                        const Memory& memory, Vmid vmid, KernelBudget& budget) {
  constexpr std::uint64_t kMaxSteps = 1 << 25;
  constexpr std::uint64_t kStepsForAddresses = 1 << 16;
  /// What it costs to analyse a dword of code.
  constexpr std::uint64_t kStepsOfDword = 256;
  RegisterReads registers;
  registers.begin(state);
  const StageInputs inputs{gpu, dispatch, Stage::Cs, registers};
  const SharedDwords code =
      inputs.code && budget.steps != 0 ? read_code(memory, vmid, *inputs.code) : SharedDwords{};
  if (code.view.size() == 0) return std::nullopt;
  if (!has_workgroup(inputs.resources)) return KernelRun{Unbounded::Registers};
  budget.steps -= std::min(budget.steps, code.view.size() * kStepsOfDword);
  const isa::Program program = isa::Program::of(code.view.dwords, gpu, *inputs.resources.wave_size);
  if (!program.summary.is_understood || program.summary.jumps) return KernelRun{Unbounded::Code};

  const Chip& chip = *possible_chips(gpu, Queue::Gfx).front();
  WaveValues values{program, inputs, memory, vmid};
  KernelTally tally{program, inputs, values, chip.throughput};
  WaveWalk walk{program, values, [&](std::uint32_t block, Reach reach) { tally.visit(block, reach); }};
  std::uint32_t counted_waves = 0;
  for (std::uint32_t wave = 0; wave < values.waves(); ++wave) {
    // The later waves of a long kernel are followed only for their addresses and branches.
    const std::uint64_t limit =
        walk.has_long_loop ? walk.steps + kStepsForAddresses : std::min(kMaxSteps, budget.steps);
    tally.begin_wave();
    walk.run(wave, limit);
    if (walk.has_long_loop) continue;
    tally.keep_counts();
    ++counted_waves;
  }
  budget.steps -= std::min(budget.steps, walk.steps);
  using enum Intensity::Doubt;
  const Throughput& peak = chip.throughput;
  const auto ridge = gpu.chip != nullptr && peak.gflops != 0
                         ? std::optional{static_cast<double>(peak.gflops) / peak.gigabytes_per_second}
                         : std::nullopt;
  KernelRun run{.chip = &chip,
                .accesses = tally.accesses(),
                .branches = tally.branches(),
                .intensity = tally.intensity(walk.has_unknown_loop ? LoopCount
                                             : counted_waves == 0  ? LongLoop
                                                                   : None,
                                             ridge)};
  run.intensity.waves = counted_waves;
  return run;
}

}  // namespace pm4
