#include <gmock/gmock.h>

#include <pm4/registers.hpp>
#include <pm4/testing.hpp>

#include "my_builder.hpp"

namespace {

using namespace pm4::testing;

constexpr pm4::Target kTarget{pm4::Generation::Gfx10_3, pm4::Queue::Compute};
constexpr std::uint64_t kShader = 0xffff800100004000;
constexpr std::uint64_t kFence = 0xffff800100008000;

Decoded decoded(const MyBuilder& builder) { return {builder.dwords, kTarget}; }

TEST(MyBuilder, WaitsAfterADispatch) {
  MyBuilder builder;
  builder.dispatch(64, 1, 1);
  builder.wait_for_dispatches();
  EXPECT_THAT(decoded(builder),
              PacketsAre(pm4::DispatchDirect{.dim_x = 64}, IsEvent(pm4::Event::CsPartialFlush)));
}

TEST(MyBuilder, ShiftsTheShaderAddress) {
  MyBuilder builder;
  builder.set_shader(kShader, 4);
  EXPECT_THAT(decoded(builder), SetsRegister("COMPUTE_PGM_LO", 0x01000040));
  EXPECT_THAT(decoded(builder), SetsRegister(pm4::reg::ComputePgmRsrc2{.user_sgpr = 4}));
}

TEST(MyBuilder, SignalsAFence) {
  MyBuilder builder;
  builder.fence(kFence, 7);
  EXPECT_THAT(decoded(builder), IsWellFormed());
  EXPECT_THAT(decoded(builder), ContainsPacket(pm4::ReleaseMem{.address = kFence, .data = 7}));
  EXPECT_THAT(decoded(builder), EqualsAssembly(R"(
    RELEASE_MEM int_sel=SEND_DATA_AND_WRITE_CONFIRM address=0x800100008000 data=7
  )"));
}

TEST(MyBuilder, DoesNotCheckAlignment) {
  MyBuilder builder;
  builder.fence(kFence + 2, 7);
  EXPECT_THAT(decoded(builder), testing::Not(IsWellFormed()));
}

}  // namespace
