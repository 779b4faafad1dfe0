#include "report/shaders/access_view.hpp"

#include <fmt/core.h>

#include <array>
#include <string>
#include <vector>

#include "report/resource_text.hpp"
#include "report/trace_json.hpp"
#include "support/text.hpp"

namespace pm4 {
namespace {

std::string_view metadata_name(WorkAccess::Metadata metadata) {
  constexpr std::array<std::string_view, 6> kNames{"", "DCC", "CMASK", "FMASK", "HTILE", "DCC or HTILE"};
  return kNames[static_cast<std::size_t>(metadata)];
}

std::string describe_range(const WorkAccess& access) {
  using enum WorkAccess::Bound;
  if (access.bound == Unknown) return fmt::format("anywhere from the pointer {:#x}", access.va.value());
  const char* amount = access.bound == AtLeast  ? "within at least "
                       : access.bound == AtMost ? "within at most "
                       : access.is_whole        ? "all "
                                                : "within ";
  return fmt::format("{}{} at {:#x}", amount, counted(access.size.count, "byte"), access.va.value());
}

std::string describe_view(const ImageView& view) {
  const auto part = [](std::string_view name, unsigned first, unsigned last) {
    if (last == 0) return std::string{};
    return first == last ? fmt::format(", {} {}", name, first)
                         : fmt::format(", {}s {} to {}", name, first, last);
  };
  const Subresources& parts = view.subresources;
  return fmt::format("{} x {} image{}{}", view.width, view.height,
                     part("level", parts.first_level, parts.last_level),
                     part("layer", parts.first_layer, parts.last_layer));
}

std::string describe_source(const WorkAccess& access) {
  if (access.metadata != WorkAccess::Metadata::None)
    return fmt::format("the {} of the image at {:#x}", metadata_name(access.metadata), access.base.value());
  if (access.image) return describe_view(*access.image);
  if (access.is_table) return "descriptors or constants";
  return access.through == WorkAccess::Through::Pointer && access.bound != WorkAccess::Bound::Unknown
             ? "through a pointer"
             : "";
}

std::vector<std::string_view> stages_in(UnboundedAccesses unbounded) {
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < kStageCount; ++i) {
    if (unbounded.has(static_cast<Stage>(i))) names.push_back(name_of(static_cast<Stage>(i)));
  }
  return names;
}

template <class Name>
std::vector<std::string_view> reasons_in(UnboundedAccesses unbounded, Name name) {
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i <= static_cast<std::size_t>(Unbounded::Address); ++i) {
    if (unbounded.has(static_cast<Unbounded>(i))) names.push_back(name(static_cast<Unbounded>(i)));
  }
  return names;
}

std::string_view explanation_of(Unbounded why) {
  constexpr std::array<std::string_view, 5> kTexts{
      "a register is not known", "not all of the code can be followed",
      "the input lacks a descriptor or a pointer", "a descriptor is chosen as the shader runs",
      "an address is worked out as the shader runs"};
  return kTexts[static_cast<std::size_t>(why)];
}

}  // namespace

void add_accesses(ShaderLines& lines, const Work& work) {
  const WorkAccesses& all = work.accesses;
  const std::size_t start = lines.size();
  lines.push_back({0, {{"memory", Style::Heading}, {"  what it may read and write (inferred)"}}});
  for (std::size_t i = 0; i < all.accesses.size(); ++i) {
    const WorkAccess& access = all.accesses[i];
    if (access.unit == WorkAccess::Unit::Code) continue;
    std::string who = access.stage ? fmt::format("{} ", name_of(*access.stage)) : "";
    who += name_of(access.unit);
    if (access.unit == WorkAccess::Unit::Color) who += fmt::format(" {}", access.slot);
    const std::string source = describe_source(access);
    lines.push_back({1,
                     {{std::string{name_of(access.kind)}, Style::Dim, 11},
                      {who, Style::Plain, 16},
                      {describe_range(access) + (source.empty() ? "" : ": " + source)}}});
    if (const Located& place = work.access_places[i])
      lines.back().spans.push_back({"; " + describe(place), Style::Name});
  }
  for (const bool writes : {false, true}) {
    const UnboundedAccesses unbounded = writes ? all.unbounded_writes : all.unbounded_reads;
    if (!unbounded) continue;
    lines.push_back(ShaderLine::row(writes ? "write" : "read",
                                    fmt::format("{} perhaps more: {}", join_words(stages_in(unbounded)),
                                                join_words(reasons_in(unbounded, explanation_of)))));
  }
  if (lines.size() == start + 1) lines.pop_back();
}

void write_accesses(JsonWriter& json, const Work& work) {
  const WorkAccesses& all = work.accesses;
  constexpr std::array<std::string_view, 4> kBounds{"exact", "at-least", "at-most", "unknown"};
  for (std::size_t i = 0; i < all.accesses.size(); ++i) {
    const WorkAccess& access = all.accesses[i];
    json.begin_record("work_access")
        .member("access", name_of(access.kind))
        .member("unit", name_of(access.unit));
    json.member("stage", access.stage ? std::optional{name_of(*access.stage)} : std::nullopt);
    json.member("va", access.va).member("bytes", access.size).member("base", access.base);
    json.member("bound", kBounds[static_cast<std::size_t>(access.bound)]).member("whole", access.is_whole);
    json.member("table", access.is_table).member("metadata", unless_empty(metadata_name(access.metadata)));
    if (const std::optional<ImageView>& view = access.image) {
      const Subresources& parts = view->subresources;
      json.member("width", view->width).member("height", view->height);
      json.key("levels").array(std::array{parts.first_level, parts.last_level});
      json.key("layers").array(std::array{parts.first_layer, parts.last_layer});
    }
    write_located_members(json, work.access_places[i]);
    json.member("evidence", name_of(Evidence::Inferred)).end_record();
  }
  for (const bool writes : {false, true}) {
    const UnboundedAccesses unbounded = writes ? all.unbounded_writes : all.unbounded_reads;
    if (!unbounded) continue;
    json.begin_record("unbounded_access").member("access", writes ? "write" : "read");
    json.key("stages").array(stages_in(unbounded));
    json.key("reasons").array(reasons_in(unbounded, [](Unbounded why) { return name_of(why); })).end_record();
  }
}

}  // namespace pm4
