#pragma once

#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string>

#include "analysis/check/work.hpp"

namespace pm4::lint {

/// The scissors and the first viewport, which bound the pixels of a draw. Each array is x, then y.
struct RasterFields {
  struct Scissor {
    std::array<StageField, 2> first;
    std::array<StageField, 2> end;  ///< On GFX12, the last pixel and not the one after it.
  };

  FieldsByName find;
  /// The viewport's is last.
  std::array<Scissor, 4> scissors{scissor("PA_SC_SCREEN_SCISSOR"), scissor("PA_SC_WINDOW_SCISSOR"),
                                  scissor("PA_SC_GENERIC_SCISSOR"), scissor("PA_SC_VPORT_SCISSOR_0")};
  StageField has_viewport_scissor = find("PA_SC_MODE_CNTL_0", "VPORT_SCISSOR_ENABLE");
  StageField picks_viewport = find("PA_CL_VS_OUT_CNTL", "USE_VTX_VIEWPORT_INDX");
  StageField window_offset = find("PA_SC_WINDOW_OFFSET");
  std::array<StageField, 2> has_scale{find("PA_CL_VTE_CNTL", "VPORT_X_SCALE_ENA"),
                                      find("PA_CL_VTE_CNTL", "VPORT_Y_SCALE_ENA")};
  std::array<StageField, 2> scale{find("PA_CL_VPORT_XSCALE"), find("PA_CL_VPORT_YSCALE")};
  std::array<StageField, 2> centre{find("PA_CL_VPORT_XOFFSET"), find("PA_CL_VPORT_YOFFSET")};

  Scissor scissor(const std::string& name) const {
    return {{find(name + "_TL", "TL_X"), find(name + "_TL", "TL_Y")},
            {find(name + "_BR", "BR_X"), find(name + "_BR", "BR_Y")}};
  }
  /// Those that are known to apply to every primitive.
  std::span<const Scissor> scissors_in_use(const Work& work) const {
    return std::span{scissors}.first(work.is_on(has_viewport_scissor) && !work.is_on(picks_viewport) ? 4 : 3);
  }
  bool uses_viewport(const Work& work, std::size_t axis) const {
    return work.is_on(has_scale[axis]) && !work.is_on(picks_viewport);
  }
  static std::optional<float> real(FieldBits bits) {
    return bits ? std::optional{std::bit_cast<float>(*bits)} : std::nullopt;
  }
};

}  // namespace pm4::lint
