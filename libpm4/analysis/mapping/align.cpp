// The fallback: matches calls to packets by kind and arguments. All that it decides is inferred.
//
// Draws and dispatches whose size shows in their packet are the anchors. The packets between two anchors are
// shared out, in order, among the calls between them that usually write something. The rest is state for the
// second anchor.

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "analysis/mapping/draft.hpp"

namespace pm4::mapping {
namespace {

using vulkan::CallKind;
using vulkan::Value;
using Anchor = std::pair<Landmark, std::uint32_t>;

/// The packets that a call must have written, or nothing if that is not known. An empty draw writes none.
std::optional<std::vector<Anchor>> anchors_of(const vulkan::Call& call) {
  if (call.kind() != CallKind::Draw && call.kind() != CallKind::Dispatch) return std::nullopt;
  const std::string_view name = call.command().core_name;
  const Value args = call.args();
  const auto number = [&args](std::string_view argument) { return args[argument].number(); };
  std::vector<Anchor> anchors;
  const auto add_draw = [&](const Value& draw) {
    const bool is_indexed = static_cast<bool>(draw["indexCount"]);
    const auto count = static_cast<std::uint32_t>(draw[is_indexed ? "indexCount" : "vertexCount"].number());
    if (count != 0 && number("instanceCount") != 0) {
      anchors.emplace_back(is_indexed ? Landmark::IndexedDraw : Landmark::Draw, count);
    }
  };
  if (name == "vkCmdDraw" || name == "vkCmdDrawIndexed") {
    add_draw(args);
  } else if (name == "vkCmdDrawMultiEXT" || name == "vkCmdDrawMultiIndexedEXT") {
    (args["pIndexInfo"] ? args["pIndexInfo"] : args["pVertexInfo"]).for_each_element(add_draw);
  } else if (name == "vkCmdDrawIndirect" || name == "vkCmdDrawIndexedIndirect" ||
             name.ends_with("IndirectCount")) {
    if (number("drawCount") + number("maxDrawCount") != 0) anchors.emplace_back(Landmark::IndirectDraw, 0);
  } else if (name == "vkCmdDispatch" || name == "vkCmdDispatchBase") {
    // The packet holds where the grid ends.
    const auto end = [&](std::string_view base, std::string_view count) {
      return number(base) + number(count);
    };
    anchors.emplace_back(Landmark::Dispatch,
                         key_of_grid(end("baseGroupX", "groupCountX"), end("baseGroupY", "groupCountY"),
                                     end("baseGroupZ", "groupCountZ")));
  } else if (name == "vkCmdDispatchIndirect") {
    anchors.emplace_back(Landmark::IndirectDispatch, 0);
  } else {
    return std::nullopt;
  }
  return anchors;
}

bool is_empty_dispatch(const vulkan::Call& call) {
  const Value args = call.args();
  return args["groupCountX"] && (args["groupCountX"].number() == 0 || args["groupCountY"].number() == 0 ||
                                 args["groupCountZ"].number() == 0);
}

bool changes_layout(const Value& barriers_of) {
  bool changes = false;
  barriers_of["pImageMemoryBarriers"].for_each_element([&changes](const Value& barrier) {
    changes = changes || barrier["oldLayout"].number() != barrier["newLayout"].number();
  });
  return changes;
}

/// How likely a call is to have made the draws and dispatches that no other call explains. 0 if it cannot.
int claim_on_work(const vulkan::Call& call) {
  switch (call.kind()) {
    case CallKind::Draw:
    case CallKind::Dispatch:
    case CallKind::Unknown: return 5;
    case CallKind::BeginRenderPass:
    case CallKind::NextSubpass: return 4;
    case CallKind::Barrier:
    case CallKind::WaitEvents:
      return changes_layout(call.args()) || changes_layout(call.args()["pDependencyInfo"]) ? 3 : 0;
    case CallKind::Transfer: return 2;
    case CallKind::EndRenderPass: return 1;
    default: return 0;
  }
}

constexpr bool is_flush(Landmark landmark) {
  return landmark == Landmark::CacheAction || landmark == Landmark::OtherSync;
}

/// Whether a packet is the one that shows that a call of this kind has done its job.
bool completes(CallKind kind, Landmark landmark) {
  switch (kind) {
    case CallKind::Draw:
    case CallKind::Dispatch: return is_work(landmark);
    case CallKind::Transfer: return is_work(landmark) || landmark == Landmark::Dma;
    case CallKind::SetEvent:
    case CallKind::ResetEvent:
    case CallKind::Query: return landmark == Landmark::Write || landmark == Landmark::EndOfPipe;
    case CallKind::WaitEvents: return landmark == Landmark::Wait;
    case CallKind::Execute: return landmark == Landmark::IbCall;
    default: return false;
  }
}

/// Calls, and the packets that they must be among.
struct Group {
  std::vector<CallIndex> calls;
  std::vector<PacketNote*> packets;
};

class Aligner {
 public:
  Aligner(Draft& draft, const Group& group) : draft_(draft), group_(group), packets_(group.packets) {
    for (std::size_t i = 0; i < packets_.size(); ++i) {
      if (is_work(packets_[i]->landmark)) work_[{packets_[i]->landmark, packets_[i]->key}].push_back(i);
    }
  }

  /// The preamble has an IB of its own, or else ends with the first cache action.
  void label_preamble() {
    const auto end_of_root =
        std::ranges::find_if(packets_, [](auto* note) { return !note->is_in_first_root; });
    const auto work = std::ranges::find_if(packets_, [](auto* note) { return is_work(note->landmark); });
    auto end = end_of_root;
    if (end == packets_.end() || work < end) {
      end = std::find_if(packets_.begin(), work,
                         [](auto* note) { return note->landmark == Landmark::CacheAction; });
      if (end == work) return;
      end = std::find_if(end, work, [](auto* note) { return note->landmark != Landmark::CacheAction; });
    }
    give(static_cast<std::size_t>(end - packets_.begin()), kNoCall, Owner::Preamble);
  }

  /// vkCmdExecuteCommands flushes before it copies its secondaries.
  void skip_flush() { next_ = end_of_flush(packets_.size()); }

  void align() {
    for (const CallIndex index : group_.calls) {
      const vulkan::Call& call = draft_.calls[index].call;
      const std::optional<std::vector<Anchor>> anchors = anchors_of(call);
      if (!anchors) {
        between_.push_back(index);
        continue;
      }
      for (const Anchor& anchor : *anchors) match(index, anchor, is_empty_dispatch(call));
    }
    const CallIndex last = between_.empty() ? kNoCall : between_.back();
    share_out(packets_.size());
    give(packets_.size(), last, last == kNoCall ? Owner::Unknown : Owner::Call);
  }

 private:
  void give(std::size_t end, CallIndex call, Owner owner = Owner::Call) {
    for (; next_ < end; ++next_) {
      packets_[next_]->call = call;
      packets_[next_]->owner = owner;
      packets_[next_]->evidence = Evidence::Inferred;
    }
  }

  /// Some drivers write an empty dispatch and some do not, so it only matches the very next work.
  void match(CallIndex call, const Anchor& anchor, bool is_optional) {
    const auto places = work_.find(anchor);
    if (places == work_.end()) return;
    const auto place = std::ranges::lower_bound(places->second, next_);
    if (place == places->second.end() || (is_optional && next_work() != *place)) return;
    share_out(*place);
    give(*place + 1, call);
    latest_ = {call, anchor};
  }

  std::size_t next_work() {
    next_work_ = std::max(next_work_, next_);
    while (next_work_ < packets_.size() && !is_work(packets_[next_work_]->landmark)) ++next_work_;
    return next_work_;
  }

  std::size_t end_of_flush(std::size_t limit) const {
    std::size_t end = next_;
    while (end < limit && is_flush(packets_[end]->landmark)) ++end;
    return end;
  }

  /// Gives the packets up to `limit` to the calls since the last anchor, as far as they explain them.
  void share_out(std::size_t limit) {
    // With multiview, a draw is written once for each view.
    while (latest_.first != kNoCall && is_draw(latest_.second.first) && next_work() < limit &&
           Anchor{packets_[next_work_]->landmark, packets_[next_work_]->key} == latest_.second) {
      give(next_work_ + 1, latest_.first);
    }
    std::vector<std::size_t> work;
    for (std::size_t i = next_; i < limit; ++i) {
      if (is_work(packets_[i]->landmark)) work.push_back(i);
    }
    const CallIndex claimant = work.empty() ? kNoCall : best_claimant();
    const auto needs_work = [this](CallIndex call) {
      return completes(draft_.calls[call].call.kind(), Landmark::Draw);
    };
    auto still_needing = static_cast<std::size_t>(std::ranges::count_if(between_, needs_work));
    std::vector<CallKind> without_packets;
    for (const CallIndex call : between_) {
      if (needs_work(call)) --still_needing;
      if (call == claimant && work.size() > still_needing)
        give(work[work.size() - still_needing - 1] + 1, call);
      if (call != claimant || !needs_work(call) || next_ == 0 || packets_[next_ - 1]->call != call) {
        give_own_packets(call, limit, without_packets);
      }
    }
    if (!work.empty()) give(work.back() + 1, kNoCall, Owner::Unknown);
    between_.clear();
  }

  CallIndex best_claimant() const {
    CallIndex best = kNoCall;
    int best_claim = 1;
    for (const CallIndex call : between_) {
      if (const int claim = claim_on_work(draft_.calls[call].call); claim >= best_claim) {
        best = call;
        best_claim = claim;
      }
    }
    return best;
  }

  /// `without_packets` lists the kinds that found nothing up to `limit`, so that none searches twice.
  void give_own_packets(CallIndex call, std::size_t limit, std::vector<CallKind>& without_packets) {
    const CallKind kind = draft_.calls[call].call.kind();
    if (kind == CallKind::End) return give(end_of_flush(limit), call);
    if (kind == CallKind::Begin) {
      while (next_ < limit && packets_[next_]->landmark == Landmark::Write) give(next_ + 1, call);
      return;
    }
    if (std::ranges::find(without_packets, kind) != without_packets.end()) return;
    for (std::size_t i = next_; i < limit; ++i) {
      if (completes(kind, packets_[i]->landmark)) return give(i + 1, call);
    }
    without_packets.push_back(kind);
  }

  Draft& draft_;
  const Group& group_;
  std::span<PacketNote* const> packets_;
  std::map<Anchor, std::vector<std::size_t>> work_;
  std::vector<CallIndex> between_;
  std::pair<CallIndex, Anchor> latest_{kNoCall, {}};
  std::size_t next_ = 0;
  std::size_t next_work_ = 0;
};

}  // namespace

void align_other_calls(Draft& draft) {
  // A secondary that was copied into a located command buffer lies within what its vkCmdExecuteCommands
  // wrote.
  std::vector<CallIndex> holders;
  for (const MappedCommandBuffer& buffer : draft.command_buffers) {
    const MappedCall* parent = buffer.executed_by == kNoCall ? nullptr : &draft.calls[buffer.executed_by];
    const bool is_in_located = parent == nullptr || draft.is_located[parent->command_buffer];
    holders.push_back(is_in_located ? buffer.executed_by : holders[parent->command_buffer]);
  }
  std::map<CallIndex, Group> groups;
  for (CallIndex index = 0; index < draft.calls.size(); ++index) {
    const std::uint32_t buffer = draft.calls[index].command_buffer;
    if (!draft.is_located[buffer]) groups[holders[buffer]].calls.push_back(index);
  }
  if (groups.empty()) return;
  for (PacketNote& note : draft.packets) {
    if ((note.owner != Owner::Unknown && note.owner != Owner::Call) || note.is_on_other_engine) continue;
    if (const auto group = groups.find(note.call); group != groups.end())
      group->second.packets.push_back(&note);
  }
  for (const auto& [holder, group] : groups) {
    Aligner aligner{draft, group};
    if (holder == kNoCall) {
      aligner.label_preamble();
    } else {
      aligner.skip_flush();
    }
    aligner.align();
  }
}

}  // namespace pm4::mapping
