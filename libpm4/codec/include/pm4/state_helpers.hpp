#pragma once

// The state that a dispatch or a simple draw needs in each submission. Each helper writes the values that
// RADV does, but none that is tuned to a chip, or throws Error and writes nothing.

#include <cstdint>

#include <pm4/command_stream.hpp>

namespace pm4 {
inline namespace builders {

/// All that a dispatch needs but its shader's address, RSRC1, RSRC2, workgroup size and user data: every CU,
/// no limits, no scratch memory and a grid that starts at 0. It refuses the consoles.
void set_default_compute_state(CommandStream& stream);

/// From GFX11 on, vertices reach the rasteriser through rings in memory. This is enough for any chip.
inline constexpr Bytes kGraphicsRingsSize{std::uint64_t{8} * 27 << 16};

struct GraphicsDefaults {
  /// kGraphicsRingsSize bytes, aligned to 64 KiB, that last as long as the draws. Earlier GPUs ignore it.
  Value<Address> rings{};
};

// These four take the graphics queue of GFX9 to GFX12, and refuse the consoles.

/// One instance of a list of triangles, with one sample a pixel, and no culling, depth, stencil or blending.
void set_default_graphics_state(CommandStream& stream, const GraphicsDefaults& defaults = {});

/// A linear image of R8G8B8A8_UNORM, whose rows follow each other without a gap.
struct ColorTarget {
  Value<Address> address{};  ///< A multiple of 256.
  std::uint32_t width = 0;   ///< A multiple of 64.
  std::uint32_t height = 0;
};

/// Makes it the only target, and fits the viewport and the scissors to it.
void set_color_target(CommandStream& stream, const ColorTarget& target);

/// Code for wave64 that needs no scratch memory.
struct GraphicsShader {
  Value<Address> address{};  ///< A multiple of 256.
  std::uint32_t vgprs = 8;
  std::uint32_t sgprs = 16;  ///< With VCC and the like. Only GFX9 counts them.
  std::uint32_t user_sgprs = 0;
};

/// One that exports a position and no parameter. From GFX11 on it runs in the GS stage, as NGG in passthrough
/// mode, and exports its primitives too.
void set_vertex_shader(CommandStream& stream, const GraphicsShader& shader);

/// One that reads no parameter, and exports one colour as four 16-bit floats.
void set_pixel_shader(CommandStream& stream, const GraphicsShader& shader);

}  // namespace builders
}  // namespace pm4
