#pragma once

// Runs packets without a GPU. Link pm4::machine; docs/run.md is the guide.
//
//     pm4::Machine gpu{pm4::Generation::Gfx11};
//     EXPECT_THAT(gpu.run(dwords, pm4::Queue::Compute), Finishes());
//     EXPECT_THAT(gpu, MemoryHolds(fence, {42}));

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <pm4/command_stream.hpp>
#include <pm4/packet.hpp>
#include <pm4/value.hpp>

namespace pm4 {

struct RunResult {
  enum class End : std::uint8_t { Finished, Hang, Fault };

  End end = End::Finished;
  std::string_view packet;           ///< The name of the first that is stuck, or of the one that faults.
  Dwords offset;                     ///< Its place in its IB.
  std::optional<Address> address;    ///< The first byte that faults, or what the packet waits for.
  std::string message;               ///< This and the next are for people, and their wording may change.
  std::vector<std::string> caveats;  ///< What was assumed, and what depends on timing.
};

/// "finished", "hang" or "fault".
std::string_view name_of(RunResult::End end);
std::ostream& operator<<(std::ostream& out, const RunResult& result);

class Machine {
 public:
  /// A draw or dispatch, for a function that stands in for its shaders. It lasts for that call.
  class Work {
   public:
    virtual ~Work() = default;

    virtual const Packet& packet() const = 0;
    /// Empty if it is not known. Throws Error if the GPU has no such register.
    virtual std::optional<std::uint32_t> reg(std::string_view name) const = 0;
    /// Of an indirect one, the dwords of its first draw or grid.
    virtual std::span<const std::optional<std::uint32_t>> arguments() const = 0;
    /// Memory as the shaders start.
    virtual std::optional<std::uint32_t> read(Value<Address> va) = 0;
    /// It lands once the shaders end, which is as late as the packets allow.
    virtual void write(Value<Address> va, std::uint32_t dword) = 0;
  };

  explicit Machine(Gpu gpu);
  Machine(Machine&& other) noexcept;
  Machine& operator=(Machine&& other) noexcept;
  ~Machine();

  /// Declares memory, which holds zeros unless it is written. Until the first call, all is mapped and
  /// unknown.
  Machine& map(Value<Address> va, Bytes size);
  /// Writes as the CPU does. What it writes is mapped.
  Machine& write(Value<Address> va, std::span<const std::uint32_t> dwords);
  Machine& write(Value<Address> va, std::initializer_list<std::uint32_t> dwords) {
    return write(va, std::span{dwords.begin(), dwords.size()});
  }
  /// An element is empty where the dword is not known.
  std::vector<std::optional<std::uint32_t>> read(Value<Address> va, Dwords size = Dwords{1}) const;
  /// Without one, what a shader may write becomes unknown.
  Machine& on_work(std::function<void(Work&)> stand_in);

  /// Queues a copy of the dwords. Queues of another type or index run beside each other.
  Machine& submit(std::span<const std::uint32_t> dwords, Queue queue, unsigned index = 0);
  /// Throws Error if the stream has chained or is for another GPU.
  Machine& submit(const CommandStream& stream, unsigned index = 0);
  /// Runs what was submitted until it ends. After a hang, write() or submit() may let it go on.
  RunResult run();
  RunResult run(std::span<const std::uint32_t> dwords, Queue queue) { return submit(dwords, queue).run(); }
  RunResult run(const CommandStream& stream) { return submit(stream).run(); }
  /// Runs until one more packet has taken effect, and returns it. It lasts until the next call. Empty at the
  /// end.
  std::optional<Packet> step();

  /// For people: the dword at an address, and the packet that wrote it.
  std::string describe(Value<Address> va) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

void PrintTo(const Machine& machine, std::ostream* out);

namespace testing {

/// For GoogleTest 1.11 and later.
template <class Subject>
class RunMatcher {
 public:
  using is_gtest_matcher = void;

  RunMatcher(std::string claim, std::function<bool(const Subject&, std::string& why)> test);

  bool MatchAndExplain(const Subject& subject, std::ostream* why) const;
  void DescribeTo(std::ostream* out) const;
  void DescribeNegationTo(std::ostream* out) const;

 private:
  std::string claim_;
  std::function<bool(const Subject&, std::string& why)> test_;
};

/// It finishes, with nothing assumed and nothing that depends on timing.
RunMatcher<RunResult> Finishes();
/// It finishes, whatever was assumed.
RunMatcher<RunResult> MayFinish();
RunMatcher<RunResult> Hangs();
/// At this address, if one is given.
RunMatcher<RunResult> Faults(Value<Address> va = {});
RunMatcher<Machine> MemoryHolds(Value<Address> va, std::vector<std::uint32_t> dwords);

}  // namespace testing
}  // namespace pm4
