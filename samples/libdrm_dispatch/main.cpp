// Builds a whole dispatch and a fence with pm4, prints them as assembly text and submits them through
// libdrm_amdgpu. Without an AMD GPU: pm4 capture --virtual navi21 -- build/samples/libdrm_dispatch

#include <cstdio>
#include <exception>
#include <span>

#include <pm4/assembly.hpp>
#include <pm4/build.hpp>

#include "device.hpp"
#include "number.hpp"

namespace {

constexpr std::uint32_t kFenceValue = 42;
constexpr std::uint32_t kGroups = 16;
constexpr std::uint32_t kGroupSize = 64;

std::span<const std::uint32_t> code_for(pm4::Generation generation) {
  if (generation >= pm4::Generation::Gfx12) return kNumberGfx12;
  if (generation >= pm4::Generation::Gfx11) return kNumberGfx11;
  if (generation >= pm4::Generation::Gfx10) return kNumberGfx10;
  if (generation >= pm4::Generation::Gfx9) return kNumberGfx9;
  if (generation >= pm4::Generation::Gfx8) return kNumberGfx8;
  return kNumberGfx6;
}

void record(pm4::CommandStream& cs, pm4::Address shader, pm4::Address numbers, pm4::Address fence) {
  namespace reg = pm4::reg;
  pm4::set_default_compute_state(cs);
  pm4::flush_caches(cs, {.invalidate_instruction = true, .invalidate_scalar = true, .invalidate_l2 = true});

  pm4::set_compute_shader(cs, shader);
  // The shader needs the fewest registers that a wave can have, and no scratch memory or LDS.
  cs.set(reg::ComputePgmRsrc1{.vgprs = 0}, reg::ComputePgmRsrc2{.user_sgpr = 2, .tgid_x_en = 1});
  cs.set(reg::ComputeNumThreadX{.num_thread_full = kGroupSize}, reg::ComputeNumThreadY{.num_thread_full = 1},
         reg::ComputeNumThreadZ{.num_thread_full = 1});
  cs.set(reg::ComputeUserData0{numbers.value() & 0xffffffff}, reg::ComputeUserData1{numbers.value() >> 32});
  cs.emit(pm4::DispatchDirect{.dim_x = kGroups});

  pm4::signal_fence(cs, {.address = fence, .value = kFenceValue, .write_back_caches = true});
}

bool run() {
  Device device;
  const pm4::Gpu gpu = device.gpu();
  const pm4::Address shader = device.upload(code_for(gpu.generation));
  const pm4::IbMemory numbers = device.allocate(pm4::Dwords{std::uint64_t{kGroups} * kGroupSize});
  const pm4::IbMemory fence = device.allocate(pm4::Dwords{1});

  pm4::CommandStream cs{gpu, pm4::Queue::Compute,
                        [&device](pm4::Dwords size) { return device.allocate(size); }};
  record(cs, shader, numbers.address, fence.address);
  const pm4::IbRange ib = cs.finish();
  std::fputs(pm4::disassemble(cs.dwords(), cs.target()).c_str(), stdout);

  device.run(ib, pm4::Queue::Compute);
  std::printf("\n# The fence holds %u.\n", fence.dwords[0]);
  std::printf("# The last thread wrote %u. On a GPU that is %u; a virtual device runs no shader.\n",
              numbers.dwords[kGroups * kGroupSize - 1], kGroups * kGroupSize - 1);
  return fence.dwords[0] == kFenceValue;
}

}  // namespace

int main() {
  try {
    return run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "libdrm_dispatch: %s\n", error.what());
    return 1;
  }
}
