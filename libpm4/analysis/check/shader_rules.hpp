#pragma once

#include <array>
#include <vector>

#include <pm4/chips.hpp>

#include "analysis/check/code_rules.hpp"
#include "analysis/check/work.hpp"

namespace pm4::lint {

/// The rules for what a shader's registers ask of the chip.
class ShaderRules {
 public:
  ShaderRules(Gpu gpu, Queue queue);

  /// `is_certain`: it gets waves, so it needs all of its registers.
  void check(Work& work, Stage stage, bool is_certain, ShaderCodes& codes) const;

 private:
  FieldBits given_vgprs(const Work& work, Stage stage, const ShaderResources& has) const;
  void check_workgroup(Work& work, const ShaderResources& has) const;
  void check_limits(const Work& work, Stage stage, const ShaderResources& has) const;
  void check_vgpr_split(const Work& work, const ShaderResources& has) const;
  void check_scratch(Work& work, Stage stage) const;
  void check_compute_units(const Work& work, Stage stage) const;
  void check_user_data(const Work& work, Stage stage, std::uint32_t count, const ShaderCode* code) const;

  struct Scratch {
    StageField waves;
    StageField low;
    StageField high;
  };

  FieldsByName find_;
  CodeRules code_{find_.table};
  const ShaderRegisters* all_;
  std::vector<const Chip*> chips_;
  std::array<StageField, kStageCount> cu_masks_;
  std::array<StageField, kStageCount> shared_vgprs_;
  std::vector<StageField> engine_masks_ = find_.each(9, "COMPUTE_STATIC_THREAD_MGMT_SE{}");
  StageField accum_offset_ = find_("COMPUTE_PGM_RSRC3", "ACCUM_OFFSET");
  StageField dynamic_vgprs_ = find_("COMPUTE_PGM_RSRC2", "DYNAMIC_VGPR");
  Scratch compute_scratch_{find_("COMPUTE_TMPRING_SIZE", "WAVES"), find_("COMPUTE_DISPATCH_SCRATCH_BASE_LO"),
                           find_("COMPUTE_DISPATCH_SCRATCH_BASE_HI", "DATA")};
  Scratch graphics_scratch_{find_("SPI_TMPRING_SIZE", "WAVES"), find_("SPI_GFX_SCRATCH_BASE_LO"),
                            find_("SPI_GFX_SCRATCH_BASE_HI", "DATA")};
};

}  // namespace pm4::lint
