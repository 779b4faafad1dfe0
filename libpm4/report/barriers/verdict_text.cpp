#include "report/barriers/verdict_text.hpp"

#include <array>

#include "analysis/hazards/hazard_text.hpp"
#include "codec/sync_text.hpp"

namespace pm4 {
namespace {

std::string_view name_of(BarrierNeeds::Doubt doubt) {
  constexpr std::array kNames{"", "edge", "unbounded", "unordered", "chain", "not_modelled"};
  return kNames[static_cast<std::size_t>(doubt)];
}

std::string_view why_unknown(BarrierNeeds::Doubt doubt) {
  constexpr std::array kWords{"no access is seen to need it, but only pipeline barriers are called redundant",
                              "the work on one side of it may not be in the input",
                              "work on either side has accesses that cannot be bounded",
                              "it lies between two accesses that no barrier orders",
                              "it may be a link in a chain of barriers",
                              "it is inside a render pass, or names what is not modelled"};
  return kWords[static_cast<std::size_t>(doubt)];
}

Located place_of(const OrderedPair& pair, std::size_t submission) {
  return {.resource = pair.resource,
          .label = pair.resource == nullptr ? "" : pair.resource->label(submission),
          .is_aliased = pair.is_aliased};
}

void write_pair(Output& out, const OrderedPair& pair, const JudgedBarrier& barrier) {
  const auto write_access = [&](api::CallId call, bool is_write) {
    if (call == barrier.call) {
      out << "its transition";
    } else {
      out << (is_write ? "the write by #" : "the read by #") << call;
    }
  };
  write_subject(out, place_of(pair, barrier.submission), pair.va);
  out << ": ";
  write_access(pair.earlier, pair.type != ConflictType::WriteAfterRead);
  out << " before ";
  write_access(pair.later, pair.type != ConflictType::ReadAfterWrite);
}

void write_mask_members(JsonWriter& json, const Suggestion::Masks& masks) {
  json.key("src_stages").array(masks.source.stages).key("src_access").array(masks.source.accesses);
  json.key("dst_stages").array(masks.destination.stages).key("dst_access").array(masks.destination.accesses);
}

void write_suggestion(JsonWriter& json, const JudgedBarrier& barrier) {
  const Suggestion& suggestion = *barrier.suggestion;
  write_mask_members(json.begin_object(), suggestion.all);
  json.key("dependencies").begin_array();
  for (const std::optional<Suggestion::Masks>& masks : suggestion.dependencies) {
    if (masks) {
      write_mask_members(json.begin_object(), *masks);
      json.end_object();
    } else {
      json.value(std::nullopt);
    }
  }
  json.end_array().key("saves_waits").begin_array();
  suggestion.saves.work.for_each([&json](WorkKind work) { json.value(name_of(work)); });
  json.end_array().key("saves_caches").begin_array();
  suggestion.saves.caches.for_each([&json](Cache cache) { json.value(name_of(cache)); });
  json.end_array().key("text").array(describe_suggestion(barrier)).end_object();
}

}  // namespace

std::string_view words_for(Verdict verdict) {
  return verdict == Verdict::TooBroad ? "too broad" : name_of(verdict);
}

void write_masks(Output& out, const SyncScope& source, const SyncScope& destination) {
  write_scope(out, source);
  write_scope(out << " -> ", destination);
}

void write_savings(Output& out, const JudgedBarrier& barrier) {
  const SyncReach& saves = barrier.suggestion->saves;
  if (!saves.work.empty()) write_work(out << "the wait for ", saves.work, queue_of(barrier.engine));
  if (!saves.work.empty() && !saves.caches.empty()) out << ", and ";
  if (!saves.caches.empty()) write_caches(out << "the actions on ", saves.caches);
}

std::vector<std::string> describe_verdict(const JudgedBarrier& barrier, api::CallId call) {
  const BarrierNeeds& needs = barrier.needs;
  const std::string word{words_for(barrier.verdict)};
  if (barrier.verdict == Verdict::Redundant)
    return {word + ": no two accesses need it, or other barriers order them"};
  if (barrier.verdict == Verdict::Unknown) return {word + ": " + std::string{why_unknown(needs.doubt)}};
  if (call != barrier.call) return {word + ", as when it ran as #" + std::to_string(barrier.call)};
  std::vector<std::string> lines{word + (barrier.verdict == Verdict::Needed ? " for" : ", and needed for")};
  for (const OrderedPair& pair : needs.pairs)
    lines.push_back(render([&](Output& out) { write_pair(out, pair, barrier); }));
  if (needs.has_more_pairs) lines.emplace_back("and more");
  if (needs.is_for_host) lines.emplace_back("what the host reads");
  if (needs.pairs.empty() && barrier.has_transition)
    lines.emplace_back("its change of layout or of queue family");
  if (lines.size() == 1) return {word + ", even if the accesses that cannot be bounded all conflict"};
  lines[1].insert(0, lines[0] + ' ');
  lines.erase(lines.begin());
  return lines;
}

std::vector<std::string> describe_suggestion(const JudgedBarrier& barrier) {
  std::vector<std::string> lines;
  if (!barrier.suggestion) return lines;
  const auto& dependencies = barrier.suggestion->dependencies;
  for (std::size_t i = 0; i < dependencies.size(); ++i) {
    lines.push_back(render([&](Output& out) {
      if (dependencies.size() > 1)
        out << name_of(barrier.request.dependencies[i].kind) << " (line " << i + 1 << "): ";
      if (!dependencies[i]) return void(out << "leave it out");
      write_masks(out, dependencies[i]->source, dependencies[i]->destination);
    }));
  }
  lines.push_back(render([&](Output& out) { write_savings(out << "saves ", barrier); }));
  return lines;
}

void write_verdict_members(JsonWriter& json, const JudgedBarrier& barrier) {
  json.member("verdict", name_of(barrier.verdict))
      .member("doubt", unless_empty(name_of(barrier.needs.doubt)));
  json.key("needed_for").begin_array();
  for (const OrderedPair& pair : barrier.needs.pairs) {
    json.begin_object().member("type", name_of(pair.type)).member("earlier_command", pair.earlier);
    json.member("command", pair.later)
        .member("resource", unless_empty(place_of(pair, barrier.submission).label));
    json.member("address", pair.va).end_object();
  }
  json.end_array().key("suggestion");
  if (barrier.suggestion) {
    write_suggestion(json, barrier);
  } else {
    json.value(std::nullopt);
  }
}

}  // namespace pm4
