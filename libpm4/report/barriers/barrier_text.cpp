#include "report/barriers/barrier_text.hpp"

#include <algorithm>
#include <array>

#include "codec/sync_text.hpp"
#include "report/call_arguments.hpp"
#include "support/text.hpp"

namespace pm4 {
namespace {

using namespace std::string_view_literals;

Output& write_waiter(Output& out, Stall stall) {
  return out << words_for(stall) << (stall < Stall::Me ? " wait for "sv : " waits for "sv);
}

void write_party(Output& out, const QueueParty& party) {
  if (party.submission) {
    out << "submission " << *party.submission;
  } else {
    out << UserText{party.call->call.name()};
    if (party.call->frame != 0) out << " of frame " << party.call->frame;
  }
}

void write_link_object(Output& out, const QueueLink& link, std::optional<std::uint64_t> value) {
  if (link.kind == QueueLink::Kind::Dependency) {
    out << "seq " << link.handle;
  } else if (link.kind == QueueLink::Kind::Syncobj) {
    out << "syncobj " << link.handle;
  } else {
    api::write_handle(out << name_of(link.kind) << ' ', link.object, false);
  }
  if (value) out << " = " << *value;
}

void describe_caches(std::vector<std::string>& lines, const Outcome& outcome) {
  const auto say = [&](std::string_view before, CacheSet caches, std::string_view after = {}) {
    if (caches.empty()) return;
    lines.push_back(render([&](Output& out) {
      write_caches(out << before, caches);
      out << after;
    }));
  };
  const CacheSet both = outcome.writes_back & outcome.invalidates;
  say("writes back and invalidates ", both);
  say("writes back ", outcome.writes_back - both);
  say("invalidates ", outcome.invalidates - both);
  say("covers only some lines of ", outcome.partial);
  if (!outcome.unawaited.empty() && outcome.unawaited == (outcome.writes_back | outcome.invalidates)) {
    lines.emplace_back("does not wait for that to finish");
  } else {
    say("does not wait for the action on ", outcome.unawaited, " to finish");
  }
}

}  // namespace

Evidence writer_evidence(const CallMapping& mapping, const PacketPlace& place) {
  const bool is_here = place.call && mapping.find(*place.call) != nullptr;
  return is_here ? mapping.run_at(place.id.index).evidence : Evidence::Inferred;
}

std::vector<std::string> describe(const Outcome& outcome, Queue queue) {
  std::vector<std::string> lines;
  const auto say_waits = [&](const Waits& waits, std::string_view proviso) {
    for (auto level = static_cast<unsigned>(Stall::Queue); level > 0; --level) {
      const auto stall = static_cast<Stall>(level);
      if (waits.at(stall).empty()) continue;
      lines.push_back(render([&](Output& out) {
        write_work(write_waiter(out, stall), waits.at(stall), queue);
        out << proviso;
      }));
    }
  };
  say_waits(outcome.waits, {});
  say_waits(outcome.older_waits, ", as far as the signal");
  if (outcome.outside_wait != Stall::None) {
    lines.push_back(render(
        [&](Output& out) { write_waiter(out, outcome.outside_wait) << "a value in memory or a register"; }));
  }
  const bool has_waited = !lines.empty();
  describe_caches(lines, outcome);
  if (!has_waited && outcome.stall != Stall::None) {
    const std::string_view what = lines.empty() ? "the ME" : "the caches";
    if (!lines.empty() || outcome.stall == Stall::Pfp) {
      lines.push_back(render(
          [&](Output& out) { write_waiter(out, outcome.stall) << what << ", but for no earlier work"; }));
    }
  }
  if (outcome.signals_after) {
    lines.push_back(render([&](Output& out) {
      if (outcome.signals_after->empty())
        return void(out << "signals as soon as the command processor gets here");
      write_work(out << "signals after ", *outcome.signals_after, queue);
    }));
  }
  if (lines.empty() && !outcome.is_incomplete) lines.emplace_back("waits for nothing and acts on no cache");
  if (!outcome.ignored.empty())
    lines.push_back(render([&](Output& out) { write_ignored(out, outcome.ignored); }));
  if (outcome.shares_drain) lines.emplace_back("shares a flush that drains the pipeline for another reason");
  if (outcome.is_incomplete) lines.emplace_back("has a packet whose effect is not counted here");
  if (outcome.is_conditional) lines.emplace_back("may be skipped, wholly or in part, by a condition");
  return lines;
}

std::vector<std::string> describe(const SubmissionSync& sync, const Barrier& barrier) {
  if (barrier.result == Barrier::Result::Nothing) return {"no wait and no cache action"};
  if (barrier.result == Barrier::Result::Unknown)
    return {"unknown: packets that could serve it are missing, damaged or not mapped"};
  std::vector<std::string> lines;
  for (const bool is_in_gang : {false, true}) {
    const auto group = std::ranges::find(barrier.groups, is_in_gang,
                                         [&](SyncIndex one) { return sync.groups[one].is_in_gang; });
    if (group == barrier.groups.end()) continue;
    const Queue queue = sync.packets[sync.groups[*group].first].packet.target().queue;
    for (const std::string& line : describe(is_in_gang ? *barrier.gang_outcome : barrier.outcome, queue))
      lines.push_back(is_in_gang ? "on the gang's compute queue: " + line : line);
  }
  return lines;
}

void append_word(std::string& text, std::string_view word) {
  if (!text.empty()) text += ", ";
  text += word;
}

std::string abbreviate_waits(const Outcome& outcome, Queue queue) {
  static constexpr std::array kShortNames{"VS", "PS", "targets", "CS", "CP DMA"};
  if (outcome.drains) return "drain";
  if (outcome.shares_drain) return "shared drain";
  std::string text;
  (outcome.waits.all() | outcome.older_waits.all()).for_each([&](WorkKind work) {
    append_word(text, queue == Queue::Sdma ? "transfers" : kShortNames[static_cast<std::size_t>(work)]);
  });
  if (outcome.outside_wait != Stall::None) append_word(text, "a value");
  return text.empty() && outcome.is_incomplete ? "unknown" : text;
}

std::string abbreviate(CacheSet caches) {
  std::string text;
  caches.for_each([&](Cache cache) {
    const bool is_implied = (cache == Cache::ColourMetadata && caches.has(Cache::Colour)) ||
                            (cache == Cache::DepthMetadata && caches.has(Cache::Depth)) ||
                            (cache == Cache::L2Metadata && caches.has(Cache::L2));
    if (!is_implied) append_word(text, words_for(cache));
  });
  return text;
}

std::string describe(const QueueLink& link) {
  return render([&](Output& out) {
    if (!link.signaller) {
      write_party(out, *link.waiter);
      write_link_object(out << " waits for ", link, link.awaited_value);
      out << ", whose signal is not in the input";
      return;
    }
    write_party(out, *link.signaller);
    write_link_object(out << " signals ", link, link.signalled_value);
    if (!link.waiter) return;
    write_party(out << ", and ", *link.waiter);
    if (link.awaited_value && link.awaited_value != link.signalled_value) {
      out << " waits for " << *link.awaited_value;
    } else {
      out << " waits for it";
    }
    if (link.evidence == Evidence::Inferred) out << " (inferred)";
  });
}

}  // namespace pm4
