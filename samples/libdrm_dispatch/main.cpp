// Builds a dispatch and a fence with pm4, prints them as assembly text and submits them through
// libdrm_amdgpu. Without an AMD GPU: pm4 capture --virtual navi21 -- build/samples/libdrm_dispatch

#include <cstdio>
#include <exception>

#include <pm4/assembly.hpp>
#include <pm4/build.hpp>

#include "device.hpp"

namespace {

constexpr std::uint32_t kFenceValue = 42;

void record(pm4::CommandStream& cs, pm4::Address shader, pm4::Address fence) {
  namespace reg = pm4::reg;
  const pm4::Generation generation = cs.target().generation;

  pm4::flush_caches(cs, {.invalidate_instruction = true, .invalidate_scalar = true, .invalidate_l2 = true});
  pm4::set_compute_shader(cs, shader);
  cs.set(reg::ComputeNumThreadX{.num_thread_full = 64}, reg::ComputeNumThreadY{.num_thread_full = 1},
         reg::ComputeNumThreadZ{.num_thread_full = 1});
  // The shader needs the fewest registers that a wave can have, and no scratch memory or LDS.
  cs.set(reg::ComputePgmRsrc1{.vgprs = 0}, reg::ComputePgmRsrc2{.user_sgpr = 0});
  if (generation >= pm4::Generation::Gfx9_4) cs.set(reg::ComputePgmRsrc3{0});
  cs.set(reg::ComputeResourceLimits{0});

  cs.emit(pm4::DispatchDirect{.dim_x = 16, .force_start_at_000 = true});
  pm4::signal_fence(cs, {.address = fence, .value = kFenceValue});
}

void run() {
  Device device;
  const pm4::Gpu gpu = device.gpu();
  const pm4::IbMemory shader = device.allocate(pm4::Dwords{1});
  const pm4::IbMemory fence = device.allocate(pm4::Dwords{1});
  // The whole shader is s_endpgm.
  shader.dwords[0] = gpu.generation >= pm4::Generation::Gfx11 ? 0xbfb00000 : 0xbf810000;

  pm4::CommandStream cs{gpu, pm4::Queue::Compute,
                        [&device](pm4::Dwords size) { return device.allocate(size); }};
  record(cs, shader.address, fence.address);
  const pm4::IbRange ib = cs.finish();
  std::fputs(pm4::disassemble(cs.dwords(), cs.target()).c_str(), stdout);

  device.run(ib);
  std::printf("\n# The fence holds %u. A GPU writes %u; a virtual device runs nothing.\n", fence.dwords[0],
              kFenceValue);
}

}  // namespace

int main() {
  try {
    run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "libdrm_dispatch: %s\n", error.what());
    return 1;
  }
}
