#include "analysis/ci/baseline.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "support/text.hpp"
#include "trace/calls/mapping.hpp"
#include "trace/calls/recording.hpp"
#include "trace/frames.hpp"

namespace pm4::lint {
namespace {

using Identity = BaselineEntry::Identity;

/// The first of AMD's names in a message, which tells one register or event from another.
std::string first_hardware_name(std::string_view message, std::string_view packet) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  // What is in quotes is the user's.
  message = message.substr(0, message.find('"'));
  for (std::size_t at = 0;
       (at = message.find_first_of(kLetters.substr(0, 26), at)) != std::string_view::npos;) {
    const std::string_view word = message.substr(at, message.find_first_not_of(kLetters, at) - at);
    if (word.find('_') != std::string_view::npos && word != packet) return std::string{word};
    at += word.size();
  }
  return {};
}

/// In "frame 1207", "image 0x55d0c0a1b2c0" and "buffer#3", the number changes with the run or with any edit
/// to the program, and is written as '*'.
std::string without_numbers(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    std::size_t digits = 0;
    if (name.starts_with("0x")) {
      digits = name.find_first_not_of("0123456789abcdefABCDEF", 2);
    } else if (name[0] >= '0' && name[0] <= '9') {
      const std::size_t end = text.find_last_not_of(" _-:=") + 1;
      const std::string word =
          to_lower(std::string_view{text}.substr(0, end).substr(end - std::min<std::size_t>(end, 5)));
      if (word == "frame" || word.ends_with('#')) digits = name.find_first_not_of("0123456789");
    }
    text += digits == 0 ? name[0] : '*';
    name.remove_prefix(std::clamp<std::size_t>(digits, 1, name.size()));
  }
  return text;
}

class Identifier {
 public:
  explicit Identifier(const Session& session) : session_(session) {}

  Identity of(const PlacedFinding& finding) {
    const Place& place = finding.place;
    CallNames later;
    CallNames earlier;
    if (session_.trace().calls && !place.packet.empty()) {
      const CallMapping& mapping = mapping_of(place.id.submission);
      later = names_of(mapping, mapping.writer_of(place.id.index));
    }
    if (const auto& calls = session_.trace().calls; calls && finding.earlier_command) {
      if (const auto submission = calls->submission_of(*finding.earlier_command)) {
        const CallMapping& mapping = mapping_of(*submission);
        earlier = names_of(mapping, mapping.find(*finding.earlier_command));
      }
    }
    return {std::string{finding.rule},
            std::string{name_of(finding.severity)},
            std::string{place.packet},
            finding.earlier_command ? "" : first_hardware_name(finding.message, place.packet),
            later.call,
            later.label,
            earlier.call,
            earlier.label,
            without_numbers(finding.resource)};
  }

 private:
  struct CallNames {
    std::string call;
    std::string label;
  };

  static CallNames names_of(const CallMapping& mapping, const MappedCall* call) {
    if (call == nullptr) return {};
    return {std::string{call->call.name()}, without_numbers(mapping.label_of(*call).value_or(""))};
  }

  /// Findings come in order, and the earlier access of a hazard is seldom far back.
  const CallMapping& mapping_of(std::size_t submission) {
    constexpr std::size_t kMostKept = 16;
    if (const auto found = mappings_.find(submission); found != mappings_.end()) return found->second;
    if (mappings_.size() == kMostKept) mappings_.erase(mappings_.begin());
    return mappings_[submission] =
               CallMapping{session_, submission, session_.trace().contents(submission), Causes::LeftOut};
  }

  const Session& session_;
  std::map<std::size_t, CallMapping> mappings_;
};

/// The entry that fits and says most.
std::optional<std::size_t> best_entry(const Baseline& baseline, const Identity& identity) {
  const auto fits = [](const std::string& wanted, const std::string& value) {
    return wanted.empty() || wanted == value;
  };
  std::optional<std::size_t> best;
  std::ptrdiff_t fewest_open = 0;
  for (std::size_t i = 0; i < baseline.size(); ++i) {
    if (!std::ranges::equal(baseline[i].identity, identity, fits)) continue;
    const std::ptrdiff_t open = std::ranges::count(baseline[i].identity, "");
    if (best && open >= fewest_open) continue;
    best = i;
    fewest_open = open;
  }
  return best;
}

void fold_repeats(Report& report) {
  std::map<std::tuple<std::string_view, std::string_view, std::string, std::string_view>, std::size_t> places;
  std::map<std::pair<std::string_view, Severity>, std::size_t> listed;
  std::vector<PlacedFinding> folded;
  for (PlacedFinding& finding : report.findings) {
    std::tuple key{finding.rule, finding.place.packet, finding.message, finding.doubt};
    if (const auto same = places.find(key); same != places.end()) {
      folded[same->second].count += finding.count;
    } else if (++listed[{finding.rule, finding.severity}] > kMostFindingsOfRule) {
      report.unlisted[static_cast<std::size_t>(find_rule(finding.rule))] += finding.count;
    } else {
      places.emplace(std::move(key), folded.size());
      folded.push_back(std::move(finding));
    }
  }
  report.findings = std::move(folded);
}

}  // namespace

Baseline baseline_of(const Session& session, const Report& report, const Baseline& old) {
  std::map<Identity, std::map<FrameId, std::uint64_t>> counts;
  Identifier identifier{session};
  for (const PlacedFinding& finding : report.findings)
    counts[identifier.of(finding)][frame_of(session.trace(), finding.place.id.submission)] += finding.count;
  std::map<Identity, std::string> comments;
  for (const BaselineEntry& entry : old) comments[entry.identity] = entry.comment;
  Baseline baseline;
  for (const auto& [identity, frames] : counts) {
    std::uint64_t most = 0;
    for (const auto& [frame, count] : frames) most = std::max(most, count);
    baseline.push_back({.identity = identity, .per_frame = most, .comment = comments[identity]});
  }
  return baseline;
}

void apply_baseline(const Session& session, const Baseline& baseline, bool lists_repeats, Report& report) {
  Identifier identifier{session};
  std::map<Identity, std::optional<std::size_t>> known;
  std::vector<std::optional<std::size_t>> entries;
  std::map<std::pair<std::size_t, FrameId>, std::uint64_t> counts;
  const auto frame_at = [&](const PlacedFinding& each) {
    return frame_of(session.trace(), each.place.id.submission);
  };
  for (const PlacedFinding& finding : report.findings) {
    const auto [found, is_new] = known.try_emplace(identifier.of(finding));
    if (is_new) found->second = best_entry(baseline, found->first);
    if (const auto& entry = entries.emplace_back(found->second))
      counts[{*entry, frame_at(finding)}] += finding.count;
  }

  BaselineUse& use = report.baseline.emplace();
  std::vector<PlacedFinding> kept;
  std::set<std::size_t> used;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    PlacedFinding& finding = report.findings[i];
    if (const std::optional<std::size_t> index = entries[i]) {
      used.insert(*index);
      const BaselineEntry& entry = baseline[*index];
      const std::uint64_t count = counts[{*index, frame_at(finding)}];
      const std::uint64_t most = entry.per_frame.value_or(count);
      if (count <= most) {
        use.accepted += finding.count;
        report.totals[static_cast<std::size_t>(finding.severity)] -= finding.count;
        continue;
      }
      // Nothing tells the new one from the known ones, so all of that frame are shown.
      finding.message +=
          fmt::format(" (line {} of the baseline accepts {} of these in a frame, and there are {})",
                      entry.line, most, count);
    }
    kept.push_back(std::move(finding));
  }
  report.findings = std::move(kept);
  for (std::size_t i = 0; i < baseline.size(); ++i) {
    if (!used.contains(i)) use.unused_lines.push_back(baseline[i].line);
  }
  if (!lists_repeats) fold_repeats(report);
}

}  // namespace pm4::lint
