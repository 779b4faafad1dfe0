#include "analysis/check/shader_rules.hpp"

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "cp/occupancy.hpp"
#include "support/text.hpp"

namespace pm4::lint {
namespace {

std::size_t index_of(Stage stage) { return static_cast<std::size_t>(stage); }

/// Mesa keeps the first two user SGPRs for its rings, and radeonsi the fifth of a pixel shader for its alpha
/// test. Other gaps lie between what a graphics stage reads.
bool is_gap_of_mesa(Stage stage, std::uint32_t first, std::size_t unset, std::uint32_t count) {
  if (count <= 2 || (stage == Stage::Ps && count == 5 && first == 4)) return true;
  const bool is_tail = first + unset == count;
  return !is_tail && (first < 2 || stage != Stage::Cs);
}

}  // namespace

ShaderRules::ShaderRules(Gpu gpu, Queue queue)
    : find_{gpu.target()}, all_(&shader_registers(gpu.generation)), chips_(possible_chips(gpu, queue)) {
  for (std::size_t i = 0; i < index_of(Stage::Cs); ++i) {
    const std::string_view stage = name_of(static_cast<Stage>(i));
    cu_masks_[i] = find_(fmt::format("SPI_SHADER_PGM_RSRC3_{}", stage), "CU_EN");
    shared_vgprs_[i] = find_(fmt::format("SPI_SHADER_PGM_RSRC2_{}", stage), "SHARED_VGPR_CNT");
  }
  shared_vgprs_[index_of(Stage::Cs)] = find_("COMPUTE_PGM_RSRC3", "SHARED_VGPR_CNT");
}

void ShaderRules::check(Work& work, Stage stage, bool is_certain, ShaderCodes& codes) const {
  const StageRegisters& registers = (*all_)[stage];
  StateReader read = work.reader();
  ShaderResources has = read_resources(work.gpu, work.step.packet, stage, read);
  if (stage == Stage::Cs && work.is_on(dynamic_vgprs_)) has.vgprs.reset();
  if (stage == Stage::Cs) check_workgroup(work, has);
  check_limits(work, stage, has);
  if (!is_certain) return;

  work.check_base(registers.address_low, registers.address_high, shader_noun(stage));
  work.need(registers.vgprs);
  work.need(registers.user_sgprs);
  check_compute_units(work, stage);
  if (has.uses_scratch == true) check_scratch(work, stage);

  const ShaderCode* summary = has.wave_size ? codes.of(work, stage, *has.wave_size) : nullptr;
  if (summary != nullptr) code_.check(work, stage, has, given_vgprs(work, stage, has), *summary);
  if (has.user_sgprs && *has.user_sgprs <= registers.user_data_count && work.context().is_whole())
    check_user_data(work, stage, *has.user_sgprs, summary);
}

FieldBits ShaderRules::given_vgprs(const Work& work, Stage stage, const ShaderResources& has) const {
  // Shared VGPRs are numbered after a wave's own.
  const FieldBits shared = has.wave_size == 64U ? work.reader()(shared_vgprs_[index_of(stage)]) : 0;
  if (!has.vgprs || chips_.empty() || (!shared && !work.is_unset(shared_vgprs_[index_of(stage)])))
    return std::nullopt;
  std::uint32_t most = 0;
  for (const Chip* chip : chips_)
    most = std::max(most, allocated_vgprs(chip->limits, *has.vgprs, *has.wave_size));
  return most + shared.value_or(0) * 8;
}

void ShaderRules::check_workgroup(Work& work, const ShaderResources& has) const {
  const Packet& packet = work.step.packet;
  const bool has_partial =
      packet.is_set(FieldId::PartialTgEn) && !packet.is_set(FieldId::UseThreadDimensions);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const StageField& threads = all_->threads[axis];
    work.need(threads);
    if (packet.field(FieldId::ForceStartAt000) == 0U) work.need(all_->start[axis]);
    const FieldBits full = work[threads];
    const FieldBits partial = has_partial ? work[all_->partial_threads[axis]] : std::nullopt;
    if (full == 0U) {
      work.report(Rule::WorkgroupSize,
                  fmt::format("{} is 0, so a workgroup has no threads", work.name(threads)));
    } else if (full && partial && (*partial == 0 || *partial > *full)) {
      work.report(Rule::WorkgroupSize,
                  fmt::format("partial_tg_en is set, and {} gives the last workgroup {} threads of {}",
                              work.name(threads), *partial, *full),
                  *partial == 0 ? "no source says what 0 does; Mesa gives the whole size" : "");
    }
  }
  if (!has.workgroup_size) return;
  const auto [x, y, z] = *has.workgroup_size;
  const std::uint64_t threads = std::uint64_t{x} * y * z;
  if (threads <= kMostThreadsOfWorkgroup) return;
  const bool once_ran =
      !work.is_from(Generation::Gfx9) && threads <= std::uint64_t{2} * kMostThreadsOfWorkgroup;
  work.report(
      Rule::WorkgroupSize,
      fmt::format("COMPUTE_NUM_THREAD_X, _Y and _Z make a workgroup of {}x{}x{} = {} threads, but the "
                  "limit is {}",
                  x, y, z, threads, kMostThreadsOfWorkgroup),
      once_ran ? "radeonsi once allowed 2048 before GFX9" : "");
}

/// Where only the generation is known, a limit must be passed on each of its chips.
void ShaderRules::check_limits(const Work& work, Stage stage, const ShaderResources& has) const {
  if (chips_.empty()) return;
  const StageRegisters& registers = (*all_)[stage];
  std::uint32_t most_lds = 0;
  std::uint32_t most_vgprs = 0;
  for (const Chip* chip : chips_) {
    most_lds = std::max(most_lds, chip->limits.lds_bytes_per_workgroup);
    most_vgprs = std::max(most_vgprs, most_vgprs_of_wave(*chip));
  }
  if (has.lds_bytes > most_lds) {
    work.report(Rule::LdsSize, fmt::format("{} asks for {} bytes of LDS, but a workgroup can have {}",
                                           work.name(registers.lds_size), *has.lds_bytes, most_lds));
  }
  if (has.user_sgprs > registers.user_data_count) {
    work.report(Rule::ShaderRegisters,
                fmt::format("{} has USER_SGPR {}, but the stage has {} registers of user data",
                            work.name(registers.user_sgprs), *has.user_sgprs, registers.user_data_count));
  } else if (has.user_sgprs && has.sgprs &&
             registers.first_user_sgpr + *has.user_sgprs > allocated_sgprs(chips_[0]->limits, *has.sgprs)) {
    work.report(Rule::ShaderRegisters, fmt::format("USER_SGPR loads {} SGPRs, but {} gives a wave only {}",
                                                   *has.user_sgprs, work.name(registers.sgprs), *has.sgprs));
  }
  if (has.vgprs > most_vgprs) {
    return work.report(Rule::ShaderRegisters,
                       fmt::format("{} asks for {} VGPRs in wave{}, but a wave can have {}",
                                   work.name(registers.vgprs), *has.vgprs, *has.wave_size, most_vgprs));
  }
  if (stage != Stage::Cs) return;
  check_vgpr_split(work, has);

  // LDS and the number of threads have rules of their own.
  ShaderResources alone = has;
  alone.lds_bytes = 0;
  const std::uint64_t waves = has.waves_per_workgroup().value_or(0);
  const auto is_too_small = [&](const Chip* chip) {
    const std::optional<Occupancy> fit = occupancy_on(chip->limits, stage, alone);
    return fit && fit->waves == 0;
  };
  if (waves > 1 && waves * *has.wave_size <= kMostThreadsOfWorkgroup &&
      std::ranges::all_of(chips_, is_too_small)) {
    const std::string sgprs = work.is_from(Generation::Gfx10) ? "" : fmt::format(" and {} SGPRs", *has.sgprs);
    work.report(
        Rule::ShaderRegisters,
        fmt::format("a workgroup of {} waves with {} VGPRs{} each (COMPUTE_PGM_RSRC1) does not fit in "
                    "one {}, so it never starts",
                    waves, *has.vgprs, sgprs, has.is_wgp_mode ? "WGP" : "CU"));
  }
}

/// What LLVM's assembler refuses in COMPUTE_PGM_RSRC3.
void ShaderRules::check_vgpr_split(const Work& work, const ShaderResources& has) const {
  if (const FieldBits offset = work[accum_offset_]; offset && has.vgprs && (*offset + 1) * 4 > *has.vgprs) {
    work.report(
        Rule::ShaderRegisters,
        fmt::format("COMPUTE_PGM_RSRC3.ACCUM_OFFSET puts the accumulators at VGPR {}, but a wave has {}",
                    (*offset + 1) * 4, *has.vgprs));
  }
  if (has.wave_size == 32U && work.is_on(shared_vgprs_[index_of(Stage::Cs)])) {
    work.report(Rule::ShaderRegisters,
                "COMPUTE_PGM_RSRC3 asks for shared VGPRs, which only wave64 has, but cs_w32_en is set");
  }
}

void ShaderRules::check_scratch(Work& work, Stage stage) const {
  const Scratch& ring = stage == Stage::Cs ? compute_scratch_ : graphics_scratch_;
  work.need(ring.waves);
  const bool has_no_waves = work.or_cleared(ring.waves) == 0U;
  if (has_no_waves || work[(*all_)[stage].scratch_size] == 0U) {
    return work.report(
        Rule::ScratchSize,
        fmt::format("{} has SCRATCH_EN, but {}.{} is 0, so there is no scratch memory", shader_noun(stage),
                    work.name(ring.waves), has_no_waves ? "WAVES" : "WAVESIZE"));
  }
  // Elsewhere the shader itself is given the address.
  if (work.is_from(Generation::Gfx11) || work.gpu.generation == Generation::Gfx9_4)
    work.check_base(ring.low, ring.high, "scratch memory");
}

void ShaderRules::check_compute_units(const Work& work, Stage stage) const {
  if (stage != Stage::Cs) {
    if (const StageField& mask = cu_masks_[index_of(stage)]; work[mask] == 0U) {
      work.report(Rule::CuMask,
                  fmt::format("{}.CU_EN is 0, so no CU may run {}", work.name(mask), shader_noun(stage)));
    }
    return;
  }
  // Every chip has the first shader engine. Drivers clear the masks of those that it lacks.
  if (work[engine_masks_[0]] != 0U) return;
  bool knows_all = true;
  for (const StageField& mask : engine_masks_) {
    if (work.is_on(mask)) return;
    knows_all &= !mask || work[mask].has_value();
  }
  work.report(Rule::CuMask,
              "every COMPUTE_STATIC_THREAD_MGMT_SE* that is set is 0, so no CU may run the dispatch",
              knows_all ? "" : "the chip may have a shader engine whose mask is not set here");
}

/// Drivers leave out the user data that a shader does not read, so the code decides where there is any.
void ShaderRules::check_user_data(const Work& work, Stage stage, std::uint32_t count,
                                  const ShaderCode* code) const {
  if (code == nullptr && work.step.ib->kind() != Root::Kind::Stream) return;
  const StageRegisters& registers = (*all_)[stage];
  std::vector<std::string_view> unset;
  std::uint32_t first = count;
  bool is_inherited = true;
  for (std::uint32_t i = 0; i < count; ++i) {
    const StageField data{registers.user_data + i, TrackedValue::kAllBits};
    const bool may_be_read = code == nullptr || code->needed_sgprs[registers.first_user_sgpr + i];
    if (!may_be_read || !work.is_unset(data)) continue;
    unset.push_back(work.name(data));
    is_inherited &= work.state[data.offset].has_writer;
    first = std::min(first, i);
  }
  if (unset.empty()) return;
  std::string_view doubt;
  if (is_inherited) {
    doubt = kInheritedDoubt;
  } else if (code == nullptr && is_gap_of_mesa(stage, first, unset.size(), count)) {
    doubt = "the input lacks the code, and drivers leave gaps for what it does not read";
  }
  work.report(
      Rule::UserDataNotSet,
      fmt::format("{} {} {}, which nothing in the submission has set (USER_SGPR is {})", shader_noun(stage),
                  code != nullptr ? "reads" : "is given", join_words(unset), count),
      doubt);
}

}  // namespace pm4::lint
