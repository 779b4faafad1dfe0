#include "report/indirect_text.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <fmt/core.h>

#include "support/text.hpp"

namespace pm4 {
namespace {

std::string describe_arguments(IndirectWork::Form form, const IndirectWork::Arguments& values) {
  if (form == IndirectWork::Form::Grid) return fmt::format("{} x {} x {}", values[0], values[1], values[2]);
  const std::string vertices = form == IndirectWork::Form::Vertices
                                   ? counted(values[0], "vertex", "vertices")
                                   : counted(values[0], "indexed vertex", "indexed vertices");
  return vertices + ", " + counted(values[1], "instance");
}

std::span<const std::string_view> argument_names(IndirectWork::Form form) {
  static constexpr std::array<std::string_view, 3> kGrid = {"x", "y", "z"};
  static constexpr std::array<std::string_view, 4> kVertices = {"vertex_count", "instance_count",
                                                                "first_vertex", "first_instance"};
  static constexpr std::array<std::string_view, 5> kIndices = {"index_count", "instance_count", "first_index",
                                                               "vertex_offset", "first_instance"};
  if (form == IndirectWork::Form::Grid) return kGrid;
  if (form == IndirectWork::Form::Vertices) return kVertices;
  return kIndices;
}

}  // namespace

std::string describe_writer(const IndirectWork& work) {
  if (!work.writer) return "";
  return fmt::format("; packet {} ({}) may change that", work.writer->id.index, work.writer->name);
}

std::string describe(const IndirectWork& work) {
  constexpr std::size_t kMostShown = 4;
  if (work.is_overwritten && work.writer) {
    return fmt::format("the size is not known at the submit: packet {} ({}) may write it",
                       work.writer->id.index, work.writer->name);
  }
  const std::uint64_t count = work.count.value_or(0);
  const bool is_one = count == 1 && !work.has_count_in_memory;
  std::string text = "as of the submit: ";
  if (!is_one) text += counted(count, work.form == IndirectWork::Form::Grid ? "grid" : "draw");
  const std::size_t shown = std::min(work.arguments.size(), kMostShown);
  for (std::size_t i = 0; i < shown; ++i)
    text += (is_one ? "" : i == 0 ? " (" : "; ") + describe_arguments(work.form, work.arguments[i]);
  if (!is_one && shown != 0) text += shown < count ? "; ...)" : ")";
  return text + describe_writer(work);
}

void write_indirect_member(JsonWriter& json, const IndirectWork* work) {
  if (work == nullptr) return;
  const std::span<const std::string_view> names = argument_names(work->form);
  json.key("as_of_submit").begin_object().member("count", work->count).key("arguments").begin_array();
  for (const IndirectWork::Arguments& arguments : work->arguments) {
    json.begin_object();
    for (std::size_t i = 0; i < names.size(); ++i) {
      const bool is_signed = names[i] == "vertex_offset";
      json.member(names[i], is_signed ? std::int64_t{static_cast<std::int32_t>(arguments[i])} : arguments[i]);
    }
    json.end_object();
  }
  json.end_array();
  json.member("may_be_written_by", work->writer ? std::optional{work->writer->id.index} : std::nullopt);
  json.end_object();
}

}  // namespace pm4
