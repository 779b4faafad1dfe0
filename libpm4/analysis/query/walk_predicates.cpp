// Terms that depend on other packets, and so look through the submission themselves.

#include <algorithm>
#include <unordered_map>

#include "analysis/query/predicates.hpp"
#include "analysis/sync/sync.hpp"
#include "cp/processor.hpp"
#include "spec/names.hpp"
#include "support/text.hpp"
#include "trace/buffer_map.hpp"

namespace pm4::query {
namespace {

class AddressTest final : public Test {
 public:
  AddressTest(const Trace& trace, std::vector<Comparison::Interval> given, Reach reach)
      : given_(std::move(given)),
        reach_(reach),
        cp_(trace, {Follow::Registers::Chosen,
                    reach == Reach::Writes ? Follow::Addresses::Registers : Follow::Addresses::UserData}) {}

  void begin(Scope& scope) override {
    hits_.clear();
    next_hit_ = 0;
    bound_.clear();
    choose_ranges(scope);
    if (ranges_.empty()) return;
    cp_.begin_submission(scope.submission, *scope.contents);
    for (Walker walker = scope.walker(); const Step* step = walker.next(); walker.skip_padding()) {
      const Effects& effects = cp_.visit(*step);
      for (const RegisterOffset holder : effects.replaced) {
        std::erase_if(bound_, [&](const Bound& bound) {
          return bound.queue == cp_.queue() && bound.use.holder == holder;
        });
      }
      for (const AddressUse& use : effects.addresses) add(use);
      if (!effects.launch) continue;
      for (const auto& [queue, use] : bound_) {
        if (queue == cp_.queue() &&
            (effects.launch->is_generated || bears_on(space_of(use.holder), step->packet.category()))) {
          hits_.push_back({step->id.index, use});
        }
      }
    }
    for (const AddressUse& use : cp_.finish_submission()) add(use);
    for (const Hit& hit : hits_) scope.evidence = std::max(scope.evidence, hit.use.evidence());
    std::ranges::stable_sort(hits_, {}, &Hit::packet);
  }

  bool matches(const Step& step, Match& match) override {
    bool found = false;
    for (; next_hit_ < hits_.size() && hits_[next_hit_].packet <= step.id.index; ++next_hit_) {
      const auto& [packet, use] = hits_[next_hit_];
      if (packet != step.id.index) continue;
      found = true;
      // A register is reported again when what bears on it changes.
      const auto is_same = [&use](const AddressUse& other) {
        return other.name == use.name && other.va == use.va;
      };
      if (std::ranges::any_of(match.addresses, is_same)) continue;
      match.addresses.push_back(use);
      if (use.source != AddressUse::Source::Field && use.packet == packet)
        match.registers.push_back(use.holder);
    }
    return found;
  }

 private:
  struct Hit {
    std::uint64_t packet;
    AddressUse use;
  };

  struct Bound {
    std::uint32_t queue;
    AddressUse use;
  };

  void choose_ranges(const Scope& scope) {
    ranges_.clear();
    const BufferMap* buffers = scope.session.trace().device_of(scope.submission).buffers.get();
    for (const Comparison::Interval& given : given_) {
      const Address first{given.first};
      if (reach_ != Reach::Buffer) {
        ranges_.emplace_back(first, Bytes{std::min(given.last - given.first, Address::kMask) + 1});
      } else if (const auto* entry = buffers != nullptr ? buffers->find(first, scope.submission) : nullptr) {
        ranges_.emplace_back(entry->va, entry->size);
      }
    }
  }

  void add(const AddressUse& use) {
    using spec::Access;
    const bool reads = use.access != Access::Write && use.access != Access::None;
    if ((reach_ == Reach::Reads && !reads) || (reach_ == Reach::Writes && !use.writes())) return;
    for (const auto& [first, size] : ranges_) {
      const std::optional<AddressUse> hit = use.within(first, size);
      if (!hit) continue;
      hits_.push_back({use.packet, *hit});
      if (use.source != AddressUse::Source::Field) bound_.push_back({cp_.queue(), *hit});
      return;
    }
  }

  std::vector<Comparison::Interval> given_;
  Reach reach_;
  Processor cp_;
  std::vector<std::pair<Address, Bytes>> ranges_;
  /// Registers that point into a range, and so count for each draw or dispatch until they are written.
  std::vector<Bound> bound_;
  std::vector<Hit> hits_;
  std::size_t next_hit_ = 0;
};

/// It is not asked about every step, so it keeps up with a walk of its own.
class RedundantWriteTest final : public Test {
 public:
  explicit RedundantWriteTest(const Session& session) : cp_(session.trace()) {}

  void begin(Scope& scope) override {
    walker_.emplace(scope.session, scope.submission, scope.contents);
    cp_.begin_submission(scope.submission, *scope.contents);
  }

  bool matches(const Step& step, Match& match) override {
    if (step.packet.category() == Category::Padding) return false;
    while (const Step* own = walker_->next()) {
      cp_.visit(*own);
      if (own->kind == Step::Kind::Packet && own->id.index == step.id.index) break;
      walker_->skip_padding();
    }
    const std::size_t before = match.registers.size();
    for (const Processor::Change& change : cp_.writes()) {
      if (change.is_redundant) match.registers.push_back(change.offset);
    }
    return match.registers.size() > before;
  }

 private:
  Processor cp_;
  std::optional<Walker> walker_;
};

class CallTest final : public Test {
 public:
  CallTest(const Term& term, CallLink link)
      : link_(link), is_equality_(term.op == Operator::Equal), ids_(term.op) {
    for (const Word& value : term.values) {
      if (link == CallLink::Label) {
        const bool is_pattern = value.text.find('*') != std::string::npos;
        patterns_.push_back(is_pattern ? value.text : to_lower(value.text));
      } else if (!ids_.add(value)) {
        if (term.op != Operator::Equal) value.fail("a name goes with = or != only");
        const std::string name = to_lower(value.text);
        if (name.find_first_of("*?") == std::string::npos && !name.starts_with("vk") &&
            !name.starts_with("cl")) {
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
                                           : ids_.holds(call.id) || has_name(call.call);
      // An OpenCL call stands for the Vulkan calls that it caused, except in a comparison of ids.
      const api::HostCall* const parent = link_ == CallLink::Label || chosen[i] ? nullptr : call.parent();
      if (parent != nullptr && (has_name(parent->call) || (is_equality_ && ids_.holds(parent->id)))) {
        chosen[i] = true;
        scope.evidence = std::max(scope.evidence, call.host_evidence);
      }
      if (chosen[i])
        scope.evidence =
            std::max(scope.evidence, link_ == CallLink::Serves ? Evidence::Inferred : call.evidence);
    }

    packets_.assign(mapping.runs().empty() ? 0 : mapping.runs().back().end, false);
    for (const PacketRun& run : mapping.runs()) {
      const CallIndex call = link_ == CallLink::Serves ? run.cause : run.call;
      for (std::uint64_t i = run.first; call != kNoCall && chosen[call] && i < run.end; ++i)
        packets_[i] = true;
    }
    if (link_ != CallLink::Serves || chosen.empty()) return;
    const SubmissionSync sync =
        SyncAnalyser{scope.session}.analyse(scope.submission, scope.contents, mapping);
    for (std::size_t i = 0; i < sync.serving_packets.size(); ++i) {
      const std::uint64_t call = sync.served_calls[i] - mapping.calls().front().id;
      if (call < chosen.size() && chosen[call]) packets_[sync.serving_packets[i]] = true;
    }
  }

  bool matches(const Step& step, Match& /*match*/) override {
    return step.id.index < packets_.size() && packets_[step.id.index];
  }

 private:
  bool has_name(const api::Call& call) {
    const auto [known, is_new] = names_.try_emplace(&call.command());
    const auto fits = [&](const std::string& pattern) { return fits_pattern(pattern, call.name()); };
    if (is_new) known->second = std::ranges::any_of(patterns_, fits);
    return known->second;
  }

  bool has_label(const MappedCall& call) const {
    const api::CallKind kind = call.call.kind();
    if (kind != api::CallKind::BeginLabel && kind != api::CallKind::InsertLabel) return false;
    const std::string label = to_lower(call.call.label());
    return std::ranges::any_of(patterns_, [&](const std::string& pattern) {
      return pattern.find('*') != std::string::npos ? fits_pattern(pattern, label)
                                                    : label.find(pattern) != std::string::npos;
    });
  }

  CallLink link_;
  bool is_equality_;
  Comparison ids_;
  std::vector<std::string> patterns_;
  std::unordered_map<const api::Command*, bool> names_;
  std::vector<bool> packets_;
};

}  // namespace

TestPtr address_test(const Session& session, const Term& term, Reach reach) {
  const Comparison given = numbers_of(term);
  for (std::size_t i = 0; reach == Reach::Buffer && i < given.intervals().size(); ++i) {
    const Address va{given.intervals()[i].first};
    const auto has_map = [](const Device& device) { return device.buffers != nullptr; };
    if (std::ranges::none_of(session.trace().devices, has_map)) {
      term.name.fail("the input does not say where its buffers are; write address=START+SIZE");
    }
    const auto maps = [&](const Device& device) {
      return device.buffers && device.buffers->find(va, session.trace().submissions().size()) != nullptr;
    };
    if (std::ranges::none_of(session.trace().devices, maps))
      term.values[i].fail("no buffer was ever mapped here");
  }
  return std::make_unique<AddressTest>(session.trace(), given.intervals(), reach);
}

TestPtr redundant_write_test(const Session& session) { return std::make_unique<RedundantWriteTest>(session); }

TestPtr call_test(const Session& session, const Term& term, CallLink link) {
  if (!session.trace().calls) term.name.fail("the input has no Vulkan calls; pm4 capture records them");
  return std::make_unique<CallTest>(term, link);
}

}  // namespace pm4::query
