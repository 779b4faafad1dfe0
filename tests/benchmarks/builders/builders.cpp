// Typed builders against the stores that a driver would write by hand. Each case writes the same dwords.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <random>
#include <vector>

#include <pm4/command_stream.hpp>
#include <pm4/packets.hpp>

namespace {

constexpr pm4::Target kTarget{pm4::Generation::Gfx10_3, pm4::Queue::Gfx};
constexpr std::size_t kPackets = 256;
constexpr std::size_t kLongestPacket = 8;

/// Arguments that the compiler cannot know.
struct Arguments {
  std::uint64_t va;
  std::uint32_t x, y, z;
};

constexpr std::uint32_t pkt3(std::uint32_t opcode, std::uint32_t count) {
  return 3U << 30 | count << 16 | opcode << 8;
}

template <class... Dwords>
std::uint32_t* store(std::uint32_t* at, Dwords... dwords) {
  ((*at++ = static_cast<std::uint32_t>(dwords)), ...);
  return at;
}

struct Dispatch {
  static std::uint32_t* by_hand(std::uint32_t* at, const Arguments& a) {
    return store(at, pkt3(0x15, 3) | 2, a.x, a.y, a.z, 1);
  }
  static auto typed(const Arguments& a) {
    return pm4::DispatchDirect{.dim_x = a.x, .dim_y = a.y, .dim_z = a.z};
  }
};

struct Draw {
  static std::uint32_t* by_hand(std::uint32_t* at, const Arguments& a) {
    return store(at, pkt3(0x27, 4), a.x, a.va, a.va >> 32, a.y, 0);
  }
  static auto typed(const Arguments& a) {
    return pm4::DrawIndex2{.max_size = a.x, .index_base = a.va, .index_count = a.y};
  }
};

struct Event {
  static std::uint32_t* by_hand(std::uint32_t* at, const Arguments& /*a*/) {
    return store(at, pkt3(0x46, 0), 0x407);
  }
  static auto typed(const Arguments& /*a*/) {
    return pm4::EventWrite{.event_type = pm4::Event::CsPartialFlush};
  }
};

struct Fence {
  static std::uint32_t* by_hand(std::uint32_t* at, const Arguments& a) {
    return store(at, pkt3(0x49, 6), 0x528, 1U << 29, a.va, a.va >> 32, a.x, 0, 0);
  }
  static auto typed(const Arguments& a) { return pm4::ReleaseMem{.address = a.va, .data = a.x}; }
};

struct Wait {
  static std::uint32_t* by_hand(std::uint32_t* at, const Arguments& a) {
    return store(at, pkt3(0x3c, 5), 0x13, a.va, a.va >> 32, a.x, 0xffffffff, 4);
  }
  static auto typed(const Arguments& a) { return pm4::WaitRegMem{.mem_poll_addr = a.va, .reference = a.x}; }
};

std::vector<Arguments> make_arguments() {
  std::mt19937 random{1};
  const auto next = [&random] { return static_cast<std::uint32_t>(random()); };
  std::vector<Arguments> all(kPackets);
  for (Arguments& each : all)
    each = {0xffff800000000000 | std::uint64_t{next()} << 8, next(), next(), next()};
  return all;
}

using Buffer = std::array<std::uint32_t, kPackets * kLongestPacket>;
using Writer = void (*)(std::span<const Arguments>, Buffer&);

template <class Case>
[[gnu::noinline]] void hand(std::span<const Arguments> arguments, Buffer& buffer) {
  std::uint32_t* at = buffer.data();
  for (const Arguments& each : arguments) at = Case::by_hand(at, each);
}

/// The generation is a constant.
template <class Case>
[[gnu::noinline]] void typed(std::span<const Arguments> arguments, Buffer& buffer) {
  std::uint32_t* at = buffer.data();
  for (const Arguments& each : arguments) at = pm4::encode(kTarget, Case::typed(each)).copy_to(at);
}

/// The generation is known at run time only, and the stream checks for room.
template <class Case>
[[gnu::noinline]] void stream(std::span<const Arguments> arguments, Buffer& buffer) {
  pm4::CommandStream cs{kTarget, buffer};
  for (const Arguments& each : arguments) cs.emit(Case::typed(each));
}

/// The generation is a constant, and the stream checks for room once.
template <class Case>
[[gnu::noinline]] void batch(std::span<const Arguments> arguments, Buffer& buffer) {
  pm4::CommandStream cs{kTarget, buffer};
  cs.write(pm4::Dwords{arguments.size() * kLongestPacket}, [&](std::uint32_t* at) {
    for (const Arguments& each : arguments) at = pm4::encode(kTarget, Case::typed(each)).copy_to(at);
    return at;
  });
}

/// The two take turns in bursts of microseconds, and the best of each counts, so a busy machine matters
/// little.
double time_ratio(Writer write, Writer reference, std::span<const Arguments> arguments, Buffer& buffer) {
  using Clock = std::chrono::steady_clock;
  const auto burst = [&](Writer writer) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < 32; ++i) {
      writer(arguments, buffer);
      benchmark::ClobberMemory();
    }
    return std::chrono::duration<double>{Clock::now() - start}.count();
  };
  double best = 1;
  double best_reference = 1;
  for (int i = 0; i < 4000; ++i) {
    best_reference = std::min(best_reference, burst(reference));
    best = std::min(best, burst(write));
  }
  return best / best_reference;
}

void measure(benchmark::State& state, Writer write, Writer reference) {
  const std::vector<Arguments> arguments = make_arguments();
  alignas(64) Buffer buffer{};
  Buffer expected{};
  reference(arguments, expected);
  for ([[maybe_unused]] auto each : state) {
    write(arguments, buffer);
    benchmark::DoNotOptimize(buffer.data());
    benchmark::ClobberMemory();
  }
  if (buffer != expected) state.SkipWithError("the dwords differ from the hand-written ones");
  state.counters["times_hand"] = time_ratio(write, reference, arguments, buffer);
}

template <class Case>
void add(const std::string& name) {
  benchmark::RegisterBenchmark((name + "/hand").c_str(), measure, hand<Case>, hand<Case>);
  benchmark::RegisterBenchmark((name + "/typed").c_str(), measure, typed<Case>, hand<Case>);
  benchmark::RegisterBenchmark((name + "/write").c_str(), measure, batch<Case>, hand<Case>);
  benchmark::RegisterBenchmark((name + "/emit").c_str(), measure, stream<Case>, hand<Case>);
}

}  // namespace

int main(int argc, char** argv) {
  add<Dispatch>("DISPATCH_DIRECT");
  add<Draw>("DRAW_INDEX_2");
  add<Event>("EVENT_WRITE");
  add<Fence>("RELEASE_MEM");
  add<Wait>("WAIT_REG_MEM");
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
