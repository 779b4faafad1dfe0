#include "analysis/check/hazard_rules.hpp"

#include <algorithm>
#include <array>

#include "analysis/hazards/hazard_calls.hpp"
#include "analysis/hazards/hazard_text.hpp"
#include "cp/order/remedy.hpp"

namespace pm4::lint {
namespace {

constexpr std::array kHazardRules{Rule::HazardReadAfterWrite, Rule::HazardWriteAfterRead,
                                  Rule::HazardWriteAfterWrite};

std::string_view words_for(Conflict::Doubt doubt) {
  constexpr std::array kWords{"", "the two may write different parts of the range",
                              "the two may touch different parts of it",
                              "both run under conditions, which may exclude each other",
                              "the host may have polled a fence or semaphore of the earlier submission"};
  return kWords[static_cast<std::size_t>(doubt)];
}

Output& operator<<(Output& out, const NamedCall& call) {
  return out << '#' << call.id << ' ' << UserText{call.name};
}

/// An event's write may land after any wait for shaders has ended, so only its value shows that it is done.
bool lacks_wait_for_event(const Conflict& hazard) {
  return hazard.earlier.path.agent == Agent::Event && hazard.ordering.missing.wait;
}

void write_hazard(Output& out, const Conflict& hazard, const HazardCalls& calls, Queue queue) {
  const PacketLink& earlier = hazard.earlier.packet;
  out << pm4::words_for(hazard.later.path.agent)
      << (hazard.type == ConflictType::ReadAfterWrite ? " reads " : " writes ");
  write_subject(out, hazard.resource, Address{hazard.shared.first});
  out << ", which "
      << (hazard.earlier.path.agent == Agent::Packet ? "" : pm4::words_for(hazard.earlier.path.agent))
      << (hazard.earlier.path.agent == Agent::Packet ? "" : " of ");
  if (calls.earlier) {
    out << *calls.earlier;
  } else {
    out << earlier.name << " at dword " << earlier.offset.count;
  }
  if (earlier.id.submission != hazard.later.packet.id.submission)
    out << " in submission " << earlier.id.submission;
  out << (hazard.type == ConflictType::WriteAfterRead ? " reads" : " writes");
  if (hazard.spans_queues()) {
    out << " on another queue, and no semaphore or fence orders the two";
    return;
  }
  out << "; the packets between them lack ";
  if (lacks_wait_for_event(hazard)) {
    out << "a wait for that write";
  } else {
    write_steps(out, hazard.ordering.missing, queue);
  }
  if (calls.asked)
    out << ". The program asked for that in " << *calls.asked << ", and the driver wrote too little";
}

void write_remedy(Output& out, const Conflict& hazard, const HazardCalls& calls, Target target) {
  const bool has_masks = !calls.source.stages.empty() && !calls.destination.stages.empty();
  if (hazard.spans_queues()) {
    out << "signal a semaphore in submission " << hazard.earlier.packet.id.submission
        << ", and wait for it in this one";
  } else if (has_masks && !calls.asked) {
    if (calls.too_narrow) out << "the masks of " << *calls.too_narrow << " do not take in both; ";
    write_scope(out << "put a barrier between them: ", calls.source);
    write_scope(out << " -> ", calls.destination);
  } else if (calls.transition && calls.source.stages.empty() != calls.destination.stages.empty()) {
    const bool is_source = calls.destination.stages.empty();
    out << "the driver changes the image's layout in " << *calls.transition << ", whose "
        << (is_source ? "source" : "destination") << " must take in ";
    write_scope(out, is_source ? calls.source : calls.destination);
  } else if (lacks_wait_for_event(hazard) && !calls.asked) {
    out << "put a WAIT_REG_MEM for the value that the event writes between them"
        << (hazard.ordering.needed.pfp_sync ? ", then PFP_SYNC_ME" : "");
  } else {
    if (calls.asked) out << "update the driver, or give that barrier a memory barrier with access masks; ";
    const std::string packets = packets_for(hazard.ordering.needed, target);
    out << (calls.asked ? "the driver has to write " : "put between them: ") << packets;
    if (packets.empty()) write_steps(out, hazard.ordering.needed, target.queue);
  }
}

}  // namespace

HazardRules::HazardRules(const Session& session, Context& context) : session_(session), context_(context) {
  if (std::ranges::none_of(kHazardRules, [&context](Rule rule) { return context.is_enabled(rule); })) return;
  finder_.emplace(session, ConflictFinder::Wanted::Hazards,
                  [this](const Conflict& hazard, const Step& step) { report(hazard, step); });
}

void HazardRules::report(const Conflict& hazard, const Step& step) {
  // Repeats are those between the same kinds of access to one resource.
  const std::uint64_t place = hazard.resource ? hazard.resource.resource->id : hazard.shared.first;
  const std::uint64_t subject = place << 9 | static_cast<std::uint64_t>(hazard.earlier.path.agent) << 5 |
                                static_cast<std::uint64_t>(hazard.later.path.agent) << 1 |
                                (hazard.ordering.missing.wait ? 1U : 0U);
  std::string_view doubt = words_for(hazard.doubt);
  if (doubt.empty()) doubt = context_.gpu_doubt();
  PlacedFinding* finding =
      context_.add(kHazardRules[static_cast<std::size_t>(hazard.type)], step, subject, doubt);
  if (finding == nullptr) return;
  const HazardCalls calls = calls_around(session_, hazard, finder_->mapping());
  const Target target = step.packet.target();
  finding->message = render([&](Output& out) { write_hazard(out, hazard, calls, target.queue); });
  finding->fix = render([&](Output& out) { write_remedy(out, hazard, calls, target); });
  finding->is_inferred = std::min(hazard.earlier.path.agent, hazard.later.path.agent) < Agent::Arguments ||
                         hazard.earlier.packet.id.submission != step.id.submission;
  finding->hazard = std::make_shared<Conflict>(hazard);
  finding->resource = hazard.resource.label;
  if (calls.earlier) finding->earlier_command = calls.earlier->id;
  if (calls.asked) finding->barrier_command = calls.asked->id;
}

}  // namespace pm4::lint
