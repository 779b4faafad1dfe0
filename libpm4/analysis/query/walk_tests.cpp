// Terms that depend on other packets, and so look through the submission first.

#include <algorithm>
#include <unordered_map>

#include <pm4/register_spec.hpp>

#include "analysis/query/tests.hpp"
#include "analysis/state/tracker.hpp"
#include "analysis/state/words.hpp"
#include "analysis/sync/sync.hpp"
#include "codec/text.hpp"
#include "trace/buffer_map.hpp"

namespace pm4::query {
namespace {

/// Things found at packets, for lookup by packet.
template <class T>
class Hits {
 public:
  void clear() {
    hits_.clear();
    has_hit_.clear();
  }
  void add(std::uint64_t packet, const T& found) {
    if (packet >= has_hit_.size()) has_hit_.resize(2 * packet + 1);
    has_hit_[packet] = true;
    hits_.push_back({packet, found});
  }
  void sort() { std::ranges::stable_sort(hits_, {}, &Hit::packet); }

  bool append_to(std::vector<T>& found, std::uint64_t packet) const {
    if (packet >= has_hit_.size() || !has_hit_[packet]) return false;
    for (const Hit& hit : std::ranges::equal_range(hits_, packet, {}, &Hit::packet))
      found.push_back(hit.found);
    return true;
  }

 private:
  struct Hit {
    std::uint64_t packet;
    T found;
  };

  std::vector<Hit> hits_;
  std::vector<bool> has_hit_;
};

class AddressTest final : public Test {
 public:
  AddressTest(std::vector<Comparison::Interval> given, Reach reach)
      : given_(std::move(given)), reach_(reach) {}

  void begin(Scope& scope) override {
    hits_.clear();
    bound_.clear();
    choose_ranges(scope);
    if (ranges_.empty()) return;
    generation_ = scope.trace.device_of(scope.submission).gpu.generation;
    AddressTracker tracker{generation_};
    for (Walker walker = scope.walker(); const Step* step = walker.next_packet();) {
      if (!bound_.empty()) {
        step->packet.for_each_register_write([this](const RegisterWrite& write) {
          std::erase_if(bound_, [&](const Bound& bound) { return bound.offset == write.offset; });
        });
      }
      for (const AddressUse& use : tracker.visit(*step)) add(use);
      if (!is_work(*step)) continue;
      for (const Bound& bound : bound_) {
        if (bears_on(space_of(bound.offset), step->packet.category())) hits_.add(step->id.index, bound.use);
      }
    }
    for (const AddressUse& use : tracker.finish()) add(use);
    hits_.sort();
  }

  bool matches(const Step& step, Match& match) const override {
    const std::size_t first = match.addresses.size();
    if (!hits_.append_to(match.addresses, step.id.index)) return false;
    for (const AddressUse& use : std::span{match.addresses}.subspan(first)) {
      if (use.source != AddressUse::Source::Field && use.packet == step.id.index) {
        match.registers.push_back(offset_of(use));
      }
    }
    return true;
  }

 private:
  /// A register that points into the range, and so counts for each draw or dispatch until it is written.
  struct Bound {
    RegisterOffset offset;
    AddressUse use;
  };

  RegisterOffset offset_of(const AddressUse& use) const {
    return spec::find_register(generation_, use.name)->offset;
  }

  void choose_ranges(const Scope& scope) {
    ranges_.clear();
    const BufferMap* buffers = scope.trace.device_of(scope.submission).buffers.get();
    for (const Comparison::Interval& given : given_) {
      const Address first{given.first};
      if (reach_ != Reach::Buffer) {
        ranges_.emplace_back(first, Bytes{std::min(given.last - given.first, Address::kMask) + 1});
      } else if (const auto* entry = buffers != nullptr ? buffers->find(first, scope.submission) : nullptr) {
        ranges_.emplace_back(entry->va, entry->size);
      }
    }
  }

  bool is_wanted(const AddressUse& use) const {
    using spec::Access;
    const bool writes = use.access == Access::Write || use.access == Access::ReadWrite;
    const bool reads = use.access != Access::Write && use.access != Access::None;
    if ((reach_ == Reach::Reads && !reads) || (reach_ == Reach::Writes && !writes)) return false;
    return std::ranges::any_of(ranges_,
                               [&](const auto& range) { return use.overlaps(range.first, range.second); });
  }

  void add(const AddressUse& use) {
    const bool is_register = use.source != AddressUse::Source::Field;
    if (is_register) std::erase_if(bound_, [&](const Bound& bound) { return bound.use.name == use.name; });
    if (!is_wanted(use)) return;
    hits_.add(use.packet, use);
    if (is_register) bound_.push_back({offset_of(use), use});
  }

  std::vector<Comparison::Interval> given_;
  Reach reach_;
  Generation generation_ = Generation::Gfx6;
  std::vector<std::pair<Address, Bytes>> ranges_;
  std::vector<Bound> bound_;
  Hits<AddressUse> hits_;
};

class RedundantWriteTest final : public Test {
 public:
  void begin(Scope& scope) override {
    hits_.clear();
    StateTracker tracker{scope.trace};
    tracker.begin_submission(scope.submission, *scope.contents);
    for (Walker walker = scope.walker(); const Step* step = walker.next();) {
      tracker.visit(*step);
      for (const StateTracker::Change& change : tracker.writes()) {
        if (change.is_redundant) hits_.add(step->id.index, change.offset);
      }
    }
  }

  bool matches(const Step& step, Match& match) const override {
    return hits_.append_to(match.registers, step.id.index);
  }

 private:
  Hits<RegisterOffset> hits_;
};

class CallTest final : public Test {
 public:
  CallTest(const Term& term, CallLink link) : link_(link), ids_(term.op) {
    for (const Word& value : term.values) {
      if (link == CallLink::Label) {
        const bool is_pattern = value.text.find('*') != std::string::npos;
        patterns_.push_back(is_pattern ? value.text : to_lower(value.text));
      } else if (!ids_.add(value)) {
        if (term.op != Operator::Equal) value.fail("a name goes with = or != only");
        if (value.text.find_first_of("*?") == std::string::npos && !to_lower(value.text).starts_with("vk")) {
          value.fail("expected the id of a call, or a name such as vkCmdDraw or '*Copy*'");
        }
        patterns_.push_back(value.text);
      }
    }
  }

  void begin(Scope& scope) override {
    const CallMapping& mapping = scope.mapping();
    std::vector<bool> chosen(mapping.calls().size());
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const MappedCall& call = mapping.calls()[i];
      chosen[i] = link_ == CallLink::Label ? has_label(call) || (call.label < i && chosen[call.label])
                                           : ids_.holds(call.id) || has_name(call);
    }

    packets_.assign(mapping.runs().empty() ? 0 : mapping.runs().back().end, false);
    for (const PacketRun& run : mapping.runs()) {
      const CallIndex call = link_ == CallLink::Serves ? run.cause : run.call;
      for (std::uint64_t i = run.first; call != kNoCall && chosen[call] && i < run.end; ++i)
        packets_[i] = true;
    }
    if (link_ != CallLink::Serves || chosen.empty()) return;
    const SubmissionSync sync = SyncAnalyser{scope.trace}.analyse(scope.submission, scope.contents, mapping);
    for (std::size_t i = 0; i < sync.serving_packets.size(); ++i) {
      const std::uint64_t call = sync.served_calls[i] - mapping.calls().front().id;
      if (call < chosen.size() && chosen[call]) packets_[sync.serving_packets[i]] = true;
    }
  }

  bool matches(const Step& step, Match& /*match*/) const override {
    return step.id.index < packets_.size() && packets_[step.id.index];
  }

 private:
  bool has_name(const MappedCall& call) {
    const auto [known, is_new] = names_.try_emplace(&call.call.command());
    const auto fits = [&](const std::string& pattern) { return fits_pattern(pattern, call.call.name()); };
    if (is_new) known->second = std::ranges::any_of(patterns_, fits);
    return known->second;
  }

  bool has_label(const MappedCall& call) const {
    const vulkan::CallKind kind = call.call.kind();
    if (kind != vulkan::CallKind::BeginLabel && kind != vulkan::CallKind::InsertLabel) return false;
    const std::string label = to_lower(call.call.label());
    return std::ranges::any_of(patterns_, [&](const std::string& pattern) {
      return pattern.find('*') != std::string::npos ? fits_pattern(pattern, label)
                                                    : label.find(pattern) != std::string::npos;
    });
  }

  CallLink link_;
  Comparison ids_;
  std::vector<std::string> patterns_;
  std::unordered_map<const vulkan::Command*, bool> names_;
  std::vector<bool> packets_;
};

}  // namespace

TestPtr address_test(const Trace& trace, const Term& term, Reach reach) {
  const Comparison given = numbers_of(term);
  for (std::size_t i = 0; reach == Reach::Buffer && i < given.intervals().size(); ++i) {
    const Address va{given.intervals()[i].first};
    const auto has_map = [](const Device& device) { return device.buffers != nullptr; };
    if (std::ranges::none_of(trace.devices, has_map)) {
      term.name.fail("the input does not say where its buffers are; write address=START+SIZE");
    }
    const auto maps = [&](const Device& device) {
      return device.buffers && device.buffers->find(va, trace.submissions().size()) != nullptr;
    };
    if (std::ranges::none_of(trace.devices, maps)) term.values[i].fail("no buffer was ever mapped here");
  }
  return std::make_unique<AddressTest>(given.intervals(), reach);
}

TestPtr redundant_write_test() { return std::make_unique<RedundantWriteTest>(); }

TestPtr call_test(const Trace& trace, const Term& term, CallLink link) {
  if (!trace.vulkan) term.name.fail("the input has no Vulkan calls; pm4 capture records them");
  return std::make_unique<CallTest>(term, link);
}

}  // namespace pm4::query
