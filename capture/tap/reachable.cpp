#include "capture/tap/reachable.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <pm4/error.hpp>

#include "cp/descriptors.hpp"
#include "cp/packet_reads.hpp"
#include "cp/pointers.hpp"
#include "cp/shader_code.hpp"
#include "cp/shader_stages.hpp"
#include "cp/tracker.hpp"

namespace pm4::tap {
namespace {

constexpr Dwords kCodeBudget = to_dwords(Bytes{16 << 20});
constexpr Dwords kDescriptorBudget = to_dwords(Bytes{4 << 20});
/// Descriptors are saved in whole pages, so that one that has not changed is stored once.
constexpr Bytes kPage{4096};
constexpr Bytes kPointerReach{2048};
constexpr Dwords kCodeStep{256};
constexpr Dwords kProbeSize = to_dwords(Bytes{64 << 10});

template <class T>
void sort_and_merge(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

/// The addresses of programs, and the values of user data, in a walk.
class ShaderValues {
 public:
  ShaderValues(const Submission& submission, Generation generation)
      : registers_(shader_registers(generation)) {
    trace_.devices.push_back({.gpu = generation});
    trace_.add({.engine = submission.engine, .is_whole = true}, Contents{});
    // It is given no memory, so that it adds nothing to what is saved.
    tracker_.begin_submission(0, no_contents_);
  }

  void visit(const Step& step) {
    tracker_.visit(step);
    const RegisterState& state = tracker_.state();
    has_new_program_ |= step.kind == Step::Kind::EnterIb;
    for (const StateTracker::Change& change : tracker_.writes()) {
      if (change.is_redundant || !is_shader_register(change.offset)) continue;
      for (const StageRegisters& stage : registers_.stages) {
        has_new_program_ |=
            change.offset == stage.address_low.offset || change.offset == stage.address_high.offset;
        if (stage.holds_user_data(change.offset) && state[change.offset].evidence())
          user_data.push_back(state[change.offset].value);
      }
    }
    if (!is_work(step) || !std::exchange(has_new_program_, false)) return;
    for (const StageRegisters& stage : registers_.stages) {
      const TrackedValue& low = state[stage.address_low.offset];
      const std::uint32_t high = state[stage.address_high.offset].value & stage.address_high.mask;
      if (stage.address_low && low.evidence()) programs.push_back(code_address(low.value, high));
    }
  }

  std::vector<Address> programs;
  std::vector<std::uint32_t> user_data;

 private:
  static bool is_shader_register(RegisterOffset offset) {
    return space_of(offset) == RegisterSpace::GraphicsShader ||
           space_of(offset) == RegisterSpace::ComputeShader;
  }

  const ShaderRegisters& registers_;
  Trace trace_;
  Contents no_contents_;
  StateTracker tracker_{trace_};
  bool has_new_program_ = false;
};

/// Memory is read again for every submission: a driver reuses the address of a destroyed shader, and no ioctl
/// tells of it. The file stores equal bytes once.
class Saver {
 public:
  Saver(LiveMemory& memory, Generation generation) : memory_(memory), generation_(generation) {}

  void save(ShaderValues& found) {
    sort_and_merge(found.programs);
    sort_and_merge(found.user_data);
    std::set<Address> ranges;
    for (const Address va : found.programs) {
      const std::optional<std::uint64_t> buffer = memory_.cpu_buffer_at(va);
      if (memory_.is_mapped(va)) ranges.insert(range_of_code(va));
      if (!buffer) continue;
      code_buffers_.insert(*buffer);
      save_code(va);
    }
    // Drivers use one range, and the limit keeps a wild stream from costing more.
    constexpr std::size_t kMaxRanges = 2;
    for (std::size_t i = 0; i < kMaxRanges && !ranges.empty(); ++i) {
      const PointerScope scope{ranges.extract(ranges.begin()).value(),
                               [this](Address va) { return memory_.is_mapped(va); }};
      for (const std::uint32_t value : found.user_data) {
        // Even one that points there by chance is followed: a page too many costs little.
        const std::optional<Pointer> pointer = pointer_in(value, std::nullopt, scope);
        if (pointer) follow(pointer->va, found.programs);
        if (pointer && has_host_calls()) save_kernel_arguments(pointer->va, scope);
      }
    }
  }

  bool is_over_budget = false;

 private:
  void follow(Address va, const std::vector<Address>& programs) {
    if (va + kPointerReach <= saved_to_) return;
    const std::optional<std::uint64_t> buffer = memory_.cpu_buffer_at(va);
    if (!buffer) return;
    const bool may_be_part = has_jump_ && va.value() % kCodeAlignment == 0;
    // One look tells whether a buffer that no register names holds code.
    if (may_be_part && !code_buffers_.contains(*buffer) && probed_buffers_.insert(*buffer).second &&
        ends_in_marker(read_code(va, kProbeSize))) {
      code_buffers_.insert(*buffer);
    }
    if (code_buffers_.contains(*buffer)) {
      if (may_be_part && !std::ranges::binary_search(programs, va)) save_code(va);
      return;
    }
    Address page = std::max(saved_to_, Address{va.value() / kPage.count * kPage.count});
    for (; page < va + kPointerReach && spend(descriptors_, to_dwords(kPage), kDescriptorBudget);
         page = page + kPage) {
      std::vector<std::uint32_t> dwords;
      if (memory_.peek(page, to_dwords(kPage), dwords)) memory_.keep(page, std::move(dwords));
      saved_to_ = page + kPage;
    }
  }

  /// Zink passes them in a small buffer, whose descriptor is the first of its set.
  void save_kernel_arguments(Address set, const PointerScope& scope) {
    Descriptor first;
    if (!memory_.peek(set, Dwords{words_in(first.kind)}, first.words)) return;
    if (!descriptor_in(first.words, generation_, scope)) return;
    const DescriptorFields fields{first, generation_};
    const Bytes size{fields["NUM_RECORDS"].value};
    if (size > kPage || !spend(descriptors_, to_dwords(size), kDescriptorBudget)) return;
    std::vector<std::uint32_t> dwords;
    if (memory_.peek(fields.address(), to_dwords(size + Bytes{3}), dwords))
      memory_.keep(fields.address(), std::move(dwords));
  }

  /// With the run that ends it, since the next shader may follow at once.
  std::vector<std::uint32_t> read_code(Address va, Dwords most) {
    std::vector<std::uint32_t> code;
    std::size_t length = 0;
    while (length == code.size() && length < most.count && spend(code_, kCodeStep, kCodeBudget)) {
      const std::size_t searched = length - std::min(length, kCodeZeroRun);
      if (!memory_.peek(va + Dwords{length}, kCodeStep, code)) break;
      length = searched + code_length(std::span{code}.subspan(searched));
    }
    if (length == 0) return {};
    if (length < code.size()) code.resize(length + (code[length] == 0 ? kCodeZeroRun : kCodeMarkerRun));
    return code;
  }

  void save_code(Address va) {
    std::vector<std::uint32_t> code = read_code(va, kMaxCodeSize);
    has_jump_ = has_jump_ || may_jump(code, generation_);
    if (!code.empty()) memory_.keep(va, std::move(code));
  }

  bool spend(Dwords& spent, Dwords size, Dwords budget) {
    if (spent + size > budget) {
      is_over_budget = true;
      return false;
    }
    spent += size;
    return true;
  }

  LiveMemory& memory_;
  Generation generation_;
  std::set<std::uint64_t> code_buffers_;
  std::set<std::uint64_t> probed_buffers_;
  Address saved_to_;  ///< Pointers come in order, so no page below this is wanted again.
  Dwords code_;
  Dwords descriptors_;
  bool has_jump_ = false;
};

/// It may lie in several mappings.
void save_range(LiveMemory& memory, const AddressRange& range) {
  std::vector<std::uint32_t> dwords;
  for (Dwords done; done < to_dwords(range.size); done = Dwords{dwords.size()}) {
    if (!memory.peek(range.va + done, to_dwords(range.size) - done, dwords)) break;
  }
  if (!dwords.empty()) memory.keep(range.va, std::move(dwords));
}

}  // namespace

bool copy_reachable(const Submit& submit, Generation generation, const std::shared_ptr<LiveMemory>& memory,
                    bool saves_shaders) {
  std::optional<ShaderValues> found;
  if (saves_shaders) found.emplace(submit.submission, generation);
  bool is_followed = saves_shaders;
  PacketReads reads{generation, submit.submission.engine, [&memory](Address va) {
                      std::vector<std::uint32_t> dword;
                      return memory->peek(va, Dwords{1}, dword) ? std::optional{dword[0]} : std::nullopt;
                    }};
  try {
    Walker walker{generation, submit.submission.engine,
                  std::make_shared<Contents>(Contents{.roots = submit.roots, .memory = memory})};
    while (const Step* step = walker.next()) {
      reads.visit(*step);
      try {
        if (is_followed) found->visit(*step);
      } catch (const Error&) {
        is_followed = false;  // The registers are past a limit, but the IBs are still wanted.
      }
      walker.skip_padding();
    }
  } catch (const Error&) {
    return true;  // The walk is too long. Whoever reads the capture is told the same.
  }
  for (const AddressRange& range : reads.finish()) save_range(*memory, range);
  Saver saver{*memory, generation};
  if (found) saver.save(*found);
  return !saver.is_over_budget;
}

}  // namespace pm4::tap
