#include "capture/tap/reachable.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <pm4/error.hpp>

#include "capture/tap/shader_reads.hpp"
#include "capture/tap/uploaded_code.hpp"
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
constexpr Bytes kPage = ShaderReads::kPage;
constexpr Bytes kPointerReach = ShaderReads::kPointerReach;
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
  ShaderValues(const Submission& submission, Generation generation, const LiveMemory& memory,
               ShaderReads::CodeSource code)
      : reads(memory, generation, std::move(code)), registers_(shader_registers(generation)) {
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
    if (step.kind == Step::Kind::Packet && step.packet.category() == Category::Memory &&
        step.packet.damage() == Damage::None)
      reads.note_writes(step.packet);
    if (is_work(step)) reads.visit_work(step, state, has_new_program_);
    if (!is_work(step) || !std::exchange(has_new_program_, false)) return;
    for (const StageRegisters& stage : registers_.stages) {
      const TrackedValue& low = state[stage.address_low.offset];
      const std::uint32_t high = state[stage.address_high.offset].value & stage.address_high.mask;
      if (stage.address_low && low.evidence()) programs.push_back(code_address(low.value, high));
    }
  }

  std::vector<Address> programs;
  std::vector<std::uint32_t> user_data;
  ShaderReads reads;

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
    found.programs.insert(found.programs.end(), found.reads.programs.begin(), found.reads.programs.end());
    sort_and_merge(found.programs);
    sort_and_merge(found.user_data);
    std::set<Address> ranges;
    for (const Address va : found.programs) {
      const std::optional<std::uint64_t> buffer = memory_.cpu_buffer_at(va);
      if (memory_.is_mapped(va)) ranges.insert(range_of_code(va));
      if (buffer) code_buffers_.insert(*buffer);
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
        if (pointer) follow(pointer->va, found);
        if (pointer && has_host_calls()) save_kernel_arguments(pointer->va, scope);
      }
    }
    for (const Address page : found.reads.table_pages) {
      const std::optional<std::uint64_t> buffer = memory_.cpu_buffer_at(page);
      if (buffer && !code_buffers_.contains(*buffer)) save_page(page, found.reads);
    }
    for (const auto& [va, size] : found.reads.constants()) {
      const Address first{va.value() / 4 * 4};
      const Dwords dwords = to_dwords(va + size + Bytes{3} - first);
      std::vector<std::uint32_t> values;
      if (spend(descriptors_, dwords, kDescriptorBudget) && memory_.peek(first, dwords, values))
        memory_.keep(first, std::move(values));
    }
  }

  /// It is read once.
  const std::vector<std::uint32_t>& code_at(Address va) {
    const auto [found, is_new] = codes_.try_emplace(va);
    if (is_new)
      found->second = memory_.cpu_buffer_at(va) ? read_code(va, kMaxCodeSize) : uploaded_code(memory_, va);
    return found->second;
  }

  bool is_over_budget = false;

 private:
  void follow(Address va, const ShaderValues& found) {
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
      if (may_be_part && !std::ranges::binary_search(found.programs, va)) save_code(va);
      return;
    }
    Address page = std::max(saved_to_, Address{va.value() / kPage.count * kPage.count});
    for (; page < va + kPointerReach && save_page(page, found.reads); page = page + kPage)
      saved_to_ = page + kPage;
  }

  /// False past the budget.
  bool save_page(Address page, const ShaderReads& reads) {
    if (!saved_pages_.insert(page).second) return true;
    if (!spend(descriptors_, to_dwords(kPage), kDescriptorBudget)) return false;
    if (const std::span dwords = reads.page(page); !dwords.empty())
      memory_.keep(page, {dwords.begin(), dwords.end()});
    return true;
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
    const std::vector<std::uint32_t>& code = code_at(va);
    has_jump_ = has_jump_ || may_jump(code, generation_);
    if (!code.empty()) memory_.keep(va, code);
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
  std::map<Address, std::vector<std::uint32_t>> codes_;
  std::set<Address> saved_pages_;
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
  Saver saver{*memory, generation};
  std::optional<ShaderValues> found;
  if (saves_shaders)
    found.emplace(submit.submission, generation, *memory,
                  [&saver](Address va) { return std::span{saver.code_at(va)}; });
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
  if (found) saver.save(*found);
  return !saver.is_over_budget;
}

}  // namespace pm4::tap
