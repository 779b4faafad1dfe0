#include "report/resource_text.hpp"

#include "support/text.hpp"

namespace pm4 {

std::string describe(const Resource::Image& image) {
  return render([&](Output& out) {
    out << image.width << " x " << image.height;
    if (image.depth > 1) out << " x " << image.depth;
    out << ' ' << UserText{image.format};
    if (image.samples > 1) out << ", " << counted(image.samples, "sample");
    if (image.levels > 1) out << ", " << counted(image.levels, "level");
    if (image.layers > 1) out << ", " << counted(image.layers, "layer");
  });
}

void write_located_members(JsonWriter& json, const Located& place) {
  json.member("resource", unless_empty(place.label));
  if (!place) return;
  json.member("resource_id", place.resource->id).member("resource_offset", place.offset);
  json.member("resource_evidence", name_of(place.evidence()));
  if (place.is_freed) json.member("destroyed", true);
  if (place.is_aliased) json.member("aliased", true);
}

std::string describe(const DriverWork& work, std::size_t submission) {
  return render([&](Output& out) {
    using enum DriverWork::Kind;
    out << title_of(work.kind);
    if (work.resource != nullptr) {
      out << (work.kind == Copy || work.kind == Blit || work.kind == Resolve ? " to " : " of ");
      write_label(out, *work.resource, submission);
    }
    if (work.evidence != Evidence::Exact) out << " (inferred)";
  });
}

void write_driver_work(JsonWriter& json, std::span<const DriverWork> all, std::size_t submission) {
  if (all.empty()) return;
  json.key("driver_work").begin_array();
  for (const DriverWork& work : all) {
    json.begin_object().member("type", name_of(work.kind)).member("index", work.packet);
    json.member("resource", unless_empty(work.resource == nullptr ? "" : work.resource->label(submission)));
    json.member("evidence", name_of(work.evidence));
    if (work.is_continued) json.member("continued", true);
    json.end_object();
  }
  json.end_array();
}

}  // namespace pm4
