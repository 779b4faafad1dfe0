#include "analysis/shaders/reader.hpp"

#include <algorithm>
#include <string>

#include <pm4/chips.hpp>
#include <pm4/error.hpp>

#include "cp/shader_code.hpp"
#include "cp/shader_stages.hpp"

namespace pm4 {
namespace {

using Number = std::optional<std::uint32_t>;

// Bits of COMPUTE_DISPATCH_INITIATOR.
constexpr std::uint32_t kPartialGroups = 1 << 1;
constexpr std::uint32_t kStartAtZero = 1 << 2;
constexpr std::uint32_t kThreadDimensions = 1 << 5;

Shader read_shader(Gpu gpu, const Packet& work, const RegisterState& state, Stage stage) {
  const StageRegisters& registers = shader_registers(gpu.generation)[stage];
  StateReader read{state};
  Shader shader{.stage = stage, .gpu = gpu};
  const Number low = read(registers.address_low);
  const Number high = read(registers.address_high);
  if (low && high) shader.va = code_address(*low, *high);
  shader.resources = read_resources(gpu, work, stage, read);
  shader.evidence = read.evidence;
  return shader;
}

std::optional<Extent> extent_in(const Packet& packet, std::array<FieldId, 3> ids) {
  Extent extent{};
  for (std::size_t axis = 0; axis < ids.size(); ++axis) {
    const Number size = packet.field<std::uint32_t>(ids[axis]);
    if (!size) return std::nullopt;
    extent[axis] = *size;
  }
  return extent;
}

/// An AQL dispatch takes nothing from the registers.
Shader read_kernel(Gpu gpu, const Packet& dispatch) {
  Shader shader{.gpu = gpu, .kernel_object = dispatch.field<Address>(FieldId::KernelObject)};
  ShaderResources& has = shader.resources;
  if (gpu.generation < Generation::Gfx10) has.wave_size = 64;
  has.workgroup_size =
      extent_in(dispatch, {FieldId::WorkgroupSizeX, FieldId::WorkgroupSizeY, FieldId::WorkgroupSizeZ});
  has.lds_bytes = dispatch.field<std::uint32_t>(FieldId::GroupSegmentSize);
  if (const Number scratch = dispatch.field<std::uint32_t>(FieldId::PrivateSegmentSize))
    has.uses_scratch = *scratch != 0;
  return shader;
}

/// One axis of a grid. Its last workgroup may be smaller than the others.
struct Axis {
  std::uint32_t groups;
  std::uint32_t threads;
  std::uint32_t last_threads;
};

std::optional<std::uint64_t> count_waves(const std::array<Axis, 3>& axes, std::uint32_t wave_size) {
  if (std::ranges::any_of(axes, [](const Axis& axis) { return axis.groups == 0; })) return 0;
  std::uint64_t total = 0;
  for (unsigned last_in = 0; last_in < 8; ++last_in) {
    std::uint64_t groups = 1;
    std::uint64_t threads = 1;
    for (unsigned i = 0; i < 3; ++i) {
      const bool is_last = (last_in >> i & 1) != 0;
      threads *= is_last ? axes[i].last_threads : axes[i].threads;
      if (!is_last && __builtin_mul_overflow(groups, axes[i].groups - 1, &groups)) return std::nullopt;
    }
    std::uint64_t waves = 0;
    if (__builtin_mul_overflow(groups, (threads + wave_size - 1) / wave_size, &waves) ||
        __builtin_add_overflow(total, waves, &total)) {
      return std::nullopt;
    }
  }
  return total;
}

SharedDwords read_code(const Memory& memory, Vmid vmid, Address va) {
  // Some sources make a copy for each read, so it starts small.
  for (Dwords size{1024};; size = Dwords{size.count * 4}) {
    const DwordView view = memory.read(vmid, va, size);
    std::size_t known = view.unknown == nullptr ? view.size() : 0;
    while (known < view.size() && view.is_known(known)) ++known;
    const std::span code = view.dwords.first(code_length(view.dwords.first(known)));
    if (code.size() < size.count || size >= kMaxCodeSize)
      return SharedDwords::from({code.begin(), code.end()});
  }
}

}  // namespace

void read_shaders(Gpu gpu, const Packet& work, const RegisterState& state, std::vector<Shader>& shaders) {
  shaders.clear();
  if (work.language() == Language::Aql) return shaders.push_back(read_kernel(gpu, work));
  if (work.category() == Category::Dispatch)
    return shaders.push_back(read_shader(gpu, work, state, Stage::Cs));
  for (const Stage stage : {Stage::Ls, Stage::Hs, Stage::Es, Stage::Gs, Stage::Vs, Stage::Ps}) {
    const StageField& address = shader_registers(gpu.generation)[stage].address_low;
    if (!address) continue;
    StateReader read{state};
    const std::optional<bool> runs = is_stage_on(gpu.generation, stage, read);
    if (!runs.value_or(read(address).has_value())) continue;
    Shader& shader = shaders.emplace_back(read_shader(gpu, work, state, stage));
    if (!runs || read.evidence == Evidence::Inferred) shader.evidence = Evidence::Inferred;
  }
}

Grid read_grid(const Packet& dispatch, const RegisterState& state, const ShaderResources& resources) {
  const bool is_aql = dispatch.language() == Language::Aql;
  Grid grid{.is_indirect = !is_aql && dispatch.find(FieldId::DimX) == nullptr};
  // AQL counts work-items, and has no start.
  const Number initiator =
      is_aql ? kThreadDimensions | kStartAtZero : dispatch.field<std::uint32_t>(FieldId::DispatchInitiator);
  const std::optional<Extent> ends =
      is_aql ? extent_in(dispatch, {FieldId::GridSizeX, FieldId::GridSizeY, FieldId::GridSizeZ})
             : extent_in(dispatch, {FieldId::DimX, FieldId::DimY, FieldId::DimZ});
  if (!ends || !initiator) return grid;
  const ShaderRegisters& all = shader_registers(dispatch.target().generation);
  StateReader read{state};
  std::array<Axis, 3> axes{};
  bool knows_threads = resources.workgroup_size.has_value();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::uint32_t end = (*ends)[i];
    const std::uint32_t threads = resources.workgroup_size.value_or(Extent{})[i];
    Axis& axis = axes[i] = {end, threads, threads};
    if ((*initiator & kThreadDimensions) != 0) {
      if (threads == 0) return grid;
      axis.groups = end / threads + (end % threads == 0 ? 0 : 1);
      axis.last_threads = (end - 1) % threads + 1;
    } else if ((*initiator & kPartialGroups) != 0) {
      const Number partial = read(all.partial_threads[i]);
      knows_threads = knows_threads && partial;
      if (partial.value_or(0) != 0) axis.last_threads = *partial;
    }
    // With a start, the packet's dimension is where the grid ends.
    const Number start = (*initiator & kStartAtZero) != 0 ? 0 : read(all.start[i]);
    if (!start) read.evidence = Evidence::Inferred;
    axis.groups -= std::min(axis.groups, start.value_or(0));
  }
  grid.workgroups = {axes[0].groups, axes[1].groups, axes[2].groups};
  if (knows_threads && resources.wave_size) grid.waves = count_waves(axes, *resources.wave_size);
  grid.evidence = read.evidence;
  return grid;
}

const CodeCache::Code& CodeCache::at(const Step& work, std::optional<Address> va) {
  // The shaders of a submission may come to this much more than four times what its memory holds.
  constexpr Dwords kMaxOverlap{1 << 24};
  const auto [found, is_new] = known_.try_emplace({work.ib->vmid, va});
  Code& code = found->second;
  if (!is_new || !va || !contents_.memory) return code;
  code.dwords = read_code(*contents_.memory, work.ib->vmid, *va);
  const std::span dwords = code.dwords.view.dwords;
  size_ += Dwords{dwords.size()};
  if (size_ > kMaxOverlap + Dwords{4 * contents_.memory->size().count}) {
    throw Error{"the shaders of submission " + std::to_string(work.id.submission) +
                " overlap each other too much to be real; leave it out with --submissions"};
  }
  code.hash =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(dwords.data()), dwords.size_bytes()});
  code.may_jump = may_jump(dwords, generation_);
  return code;
}

const ShaderLoads& CodeCache::loads_of(const Code& code) {
  const auto [found, is_new] = loads_.try_emplace(code.hash);
  if (is_new) found->second.add(code.dwords.view.dwords, generation_);
  return found->second;
}

}  // namespace pm4
