#include <gmock/gmock.h>

#include <pm4/assembly.hpp>
#include <pm4/build.hpp>
#include <pm4/machine.hpp>

namespace {

using namespace pm4::testing;
using pm4::Queue;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::uint64_t kPage = 0xffff800100000000;
constexpr std::uint64_t kFence = kPage + 0x100;
constexpr std::uint64_t kCopy = kPage + 0x200;
constexpr auto kGpu = pm4::Generation::Gfx11;

template <class Value, class Matcher>
std::string failure_of(const Value& value, const Matcher& matcher) {
  ::testing::StringMatchResultListener why;
  EXPECT_FALSE(::testing::ExplainMatchResult(matcher, value, &why));
  return ::testing::PrintToString(value) + why.str();
}

TEST(Machine, TheHelpersFenceLandsOnEveryGenerationAndQueue) {
  using pm4::Generation;
  for (const Generation generation : {Generation::Gfx6, Generation::Gfx7, Generation::Gfx8, Generation::Gfx9,
                                      Generation::Gfx10_3, Generation::Gfx11, Generation::Gfx12}) {
    for (const Queue queue : {Queue::Gfx, Queue::Compute}) {
      pm4::CommandStream cs{generation, queue};
      pm4::signal_fence(cs, {.address = kFence, .value = 42, .scratch = kPage + 0x800});
      pm4::wait_on_memory(cs, {.address = kFence, .value = 42});
      cs.emit(pm4::CopyData{.src_addr = kFence, .dst_addr = kCopy});
      pm4::Machine gpu{generation};
      gpu.map(kPage, pm4::Bytes{4096});
      EXPECT_THAT(gpu.run(cs), Finishes());
      EXPECT_THAT(gpu, MemoryHolds(kCopy, {42, 0}));
    }
  }
}

TEST(Machine, AFailureShowsTheStuckPacketAndWhoWrote) {
  pm4::CommandStream cs{kGpu, Queue::Compute};
  pm4::signal_fence(cs, {.address = kFence, .value = 1});
  pm4::wait_on_memory(cs, {.address = kFence, .value = 2});
  pm4::Machine gpu{kGpu};
  const pm4::RunResult result = gpu.run(cs);
  EXPECT_THAT(result, Hangs());
  EXPECT_EQ(result.packet, "WAIT_REG_MEM");
  EXPECT_EQ(result.address, pm4::Address{kFence});
  EXPECT_EQ(
      failure_of(result, Finishes()),
      "hang: WAIT_REG_MEM at dword 8 waits until [0x800100000100] == 0x2; 0x1 is there, from RELEASE_MEM at "
      "dword 0");
  EXPECT_THAT(failure_of(gpu, MemoryHolds(kFence, {2})), HasSubstr("holds 0x1, from RELEASE_MEM at dword 0"));

  gpu.write(kFence, {2});
  EXPECT_THAT(gpu.run(), Finishes());
}

TEST(Machine, AnAssumptionIsNoPass) {
  pm4::CommandStream cs{kGpu, Queue::Compute};
  pm4::wait_on_memory(cs, {.address = kFence, .value = 2});
  pm4::Machine gpu{kGpu};
  const pm4::RunResult result = gpu.run(cs);
  EXPECT_THAT(result, MayFinish());
  EXPECT_THAT(failure_of(result, Finishes()), HasSubstr("assumed to pass"));
  EXPECT_THAT(gpu.read(kFence), ElementsAre(std::nullopt));
}

TEST(Machine, FaultsOutsideWhatIsMappedOrWritten) {
  pm4::Machine gpu{kGpu};
  gpu.write(kPage + 4096, {7}).map(kPage, pm4::Bytes{4096});
  EXPECT_THAT(gpu, MemoryHolds(kPage + 4092, {0, 7}));
  pm4::CommandStream cs{kGpu, Queue::Gfx};
  cs.emit(pm4::DmaData{.src_addr = kPage + 4088, .dst_addr = kPage, .byte_count = 16});
  const pm4::RunResult result = gpu.run(cs);
  EXPECT_THAT(result, Faults(kPage + 4100));
  EXPECT_THAT(result, Not(Faults(kPage)));
}

pm4::RunResult run_doubler(pm4::Machine& gpu, std::string_view between) {
  gpu.map(0x1000, pm4::Bytes{4096}).write(0x1000, {21});
  gpu.on_work([](pm4::Machine::Work& work) {
    const std::uint32_t va = work.reg("COMPUTE_USER_DATA_0").value();
    work.write(va, work.read(va).value() * work.packet().as<pm4::DispatchDirect>()->dim_x.value());
  });
  return gpu.run(
      pm4::assemble(".gpu gfx11; .queue compute; .set COMPUTE_USER_DATA_0=0x1000; DISPATCH_DIRECT dim_x=2;" +
                    std::string{between} + "; COPY_DATA src_addr=0x1000 dst_addr=0x1010"),
      Queue::Compute);
}

TEST(Machine, AStandInsWritesLandOnlyWhenThePacketsWaitForThem) {
  pm4::Machine waits{kGpu};
  EXPECT_THAT(run_doubler(waits, "EVENT_WRITE event_type=CS_PARTIAL_FLUSH"), Finishes());
  EXPECT_THAT(waits, MemoryHolds(0x1010, {42}));

  pm4::Machine races{kGpu};
  EXPECT_THAT(run_doubler(races, "NOP").caveats,
              ElementsAre(HasSubstr("before the write of DISPATCH_DIRECT")));
  EXPECT_THAT(races, MemoryHolds(0x1010, {21}));
  EXPECT_THAT(races, MemoryHolds(0x1000, {42}));
}

TEST(Machine, Steps) {
  pm4::Machine gpu{kGpu};
  gpu.submit(pm4::assemble(".gpu gfx11; .queue compute; WAIT_REG_MEM mem_poll_addr=0x1000 reference=5;"
                           "NOP; ATOMIC_MEM atomic=ADD_32 addr=0x1000 src_data=1"),
             Queue::Compute);
  gpu.submit(pm4::assemble(".gpu gfx11; .queue sdma; FENCE addr=0x1000 data=5"), Queue::Sdma);
  std::vector<std::pair<std::string_view, std::uint32_t>> seen;
  while (const std::optional<pm4::Packet> packet = gpu.step())
    seen.emplace_back(packet->name(), gpu.read(0x1000)[0].value());
  EXPECT_THAT(
      seen, ElementsAre(std::pair{"FENCE", 5U}, std::pair{"WAIT_REG_MEM", 5U}, std::pair{"ATOMIC_MEM", 6U}));
}

TEST(Machine, RefusesAStreamOfAnotherGpu) {
  EXPECT_THROW(pm4::Machine{kGpu}.submit(pm4::CommandStream{pm4::Generation::Gfx9, Queue::Gfx}), pm4::Error);
}

}  // namespace
