#include "analysis/check/state_rules.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <pm4/packet_enums.hpp>

namespace pm4::lint {

void StateRules::check_launch(Work& work, const Effects& effects, const Processor& cp) {
  const Packet& packet = work.step.packet;
  const Indices indices = work.launch.indices;
  if (indices == Indices::Own || indices == Indices::Bound) check_indices(work, effects, cp);
  if (!work.context().is_whole()) return;
  const auto has_base = [](const MemoryAccess& access) { return access.base.has_value(); };
  if (!cp.base(Base::Arguments, packet).may_be_set && std::ranges::any_of(effects.accesses, has_base))
    work.lack("the base of its arguments (SET_BASE)", false);
  if (indices == Indices::Bound && !cp.base(Base::Indices, packet).may_be_set)
    work.lack("the index buffer (INDEX_BASE)", false);
}

/// The alignment of an index buffer depends on the size of an index, so it is judged at the draw.
void StateRules::check_indices(const Work& work, const Effects& effects, const Processor& cp) {
  const Step& step = work.step;
  const BaseState& base = cp.base(Base::Indices, step.packet);
  if (!base.va || base.va->value() % 2 == 0 ||
      std::exchange(judged_indices_, base.writer.id) == base.writer.id)
    return;
  const auto is_unused = [](const MemoryAccess& access) { return access.access == spec::Access::None; };
  if (std::ranges::any_of(effects.accesses, is_unused)) return;

  const FieldBits type = work[find_stage_field(work.gpu.generation, "VGT_INDEX_TYPE", "INDEX_TYPE")];
  if (type == static_cast<std::uint32_t>(IndexSize::Index8)) return;
  const bool may_be_bytes = !type && work.is_from(Generation::Gfx8);
  if (may_be_bytes && step.ib->kind() != Root::Kind::Stream) return;
  const std::string_view doubt = may_be_bytes ? "the input sets no index type, and it may be of 8 bits" : "";
  if (Finding* finding = work.context().add(Rule::MisalignedAddress, place_of(base.writer, base.ib),
                                            base.va->value(), doubt)) {
    finding->message = fmt::format(
        "index_base is {:#x}, but only indices of 8 bits may start at an odd address", base.va->value());
  }
}

}  // namespace pm4::lint
