#include "trace/resource_label.hpp"

namespace pm4 {

void write_label(Output& out, const Resource& resource, std::size_t submission) {
  if (resource.names.empty()) {
    out << resource.ordinal;
  } else {
    out << '"' << UserText{resource.name(submission)} << '"';
  }
}

void write_located(Output& out, const Located& place) {
  const std::string_view quote = place.resource->names.empty() ? "" : "\"";
  out << quote << UserText{place.label} << quote;
  if (place.resource->ranges.size() > 1) out << " plane " << place.range - place.resource->ranges.data();
  // Where an image's place is inferred, its start is not known.
  const bool has_start = place.resource->evidence == Evidence::Exact || !place.resource->image;
  if (place.offset.count != 0 && has_start) out << '+' << Hex{place.offset.count};
  if (place.is_freed) out << " (destroyed)";
  if (place.is_aliased) out << " or an alias";
  if (place.resource->evidence != Evidence::Exact) out << " (inferred)";
}

std::string describe(const Located& place) {
  return place ? render([&](Output& out) { write_located(out, place); }) : std::string{};
}

}  // namespace pm4
