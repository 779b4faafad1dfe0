// Builds a whole draw of one triangle with pm4, prints it as assembly text, submits it through libdrm_amdgpu
// and shows the pixels. Without an AMD GPU: pm4 capture --virtual navi21 -- build/samples/libdrm_triangle

#include <cstdio>
#include <exception>
#include <span>

#include <pm4/assembly.hpp>
#include <pm4/build.hpp>

#include "device.hpp"
#include "pixel.hpp"
#include "vertex.hpp"

namespace {

constexpr std::uint32_t kFenceValue = 42;
constexpr std::uint32_t kWidth = 64;
constexpr std::uint32_t kHeight = 24;

struct Shaders {
  std::span<const std::uint32_t> vertex;
  std::span<const std::uint32_t> pixel;
};

Shaders code_for(pm4::Generation generation) {
  if (generation >= pm4::Generation::Gfx12) return {kVertexGfx12, kPixelGfx12};
  if (generation >= pm4::Generation::Gfx11) return {kVertexGfx11, kPixelGfx11};
  if (generation >= pm4::Generation::Gfx10) return {kVertexGfx10, kPixelGfx10};
  return {kVertexGfx9, kPixelGfx9};
}

void record(pm4::CommandStream& cs, Device& device, pm4::Address image, pm4::Address fence) {
  const Shaders code = code_for(cs.target().generation);
  pm4::set_default_graphics_state(cs, {.rings = device.allocate(to_dwords(pm4::kGraphicsRingsSize)).address});
  pm4::flush_caches(cs, {.invalidate_instruction = true, .invalidate_scalar = true, .invalidate_l2 = true});

  pm4::set_color_target(cs, {.address = image, .width = kWidth, .height = kHeight});
  pm4::set_vertex_shader(cs, {.address = device.upload(code.vertex), .vgprs = 8});
  pm4::set_pixel_shader(cs, {.address = device.upload(code.pixel), .vgprs = 4});
  cs.emit(pm4::DrawIndexAuto{.index_count = 3});

  pm4::signal_fence(cs, {.address = fence,
                         .value = kFenceValue,
                         .scratch = device.allocate(to_dwords(pm4::kScratchSize)).address,
                         .write_back_caches = true});
}

void show(std::span<const std::uint32_t> pixels) {
  std::puts("# The image follows. A virtual device runs no shader, and leaves it empty.");
  for (std::uint32_t y = 0; y < kHeight; ++y) {
    std::fputs("# ", stdout);
    for (std::uint32_t x = 0; x < kWidth; ++x) std::putchar(pixels[y * kWidth + x] != 0 ? '@' : '.');
    std::putchar('\n');
  }
}

bool run() {
  Device device;
  const pm4::IbMemory image = device.allocate(pm4::Dwords{std::uint64_t{kWidth} * kHeight});
  const pm4::IbMemory fence = device.allocate(pm4::Dwords{1});

  pm4::CommandStream cs{device.gpu(), pm4::Queue::Gfx,
                        [&device](pm4::Dwords size) { return device.allocate(size); }};
  record(cs, device, image.address, fence.address);
  const pm4::IbRange ib = cs.finish();
  std::fputs(pm4::disassemble(cs.dwords(), cs.target()).c_str(), stdout);

  device.run(ib, pm4::Queue::Gfx);
  std::printf("\n# The fence holds %u.\n", fence.dwords[0]);
  show(image.dwords);
  return fence.dwords[0] == kFenceValue;
}

}  // namespace

int main() {
  try {
    return run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "libdrm_triangle: %s\n", error.what());
    return 1;
  }
}
