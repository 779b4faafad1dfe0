#include "api/vulkan/resources.hpp"

#include <algorithm>
#include <string_view>

namespace pm4::vulkan {
namespace {

std::string without_tag(const api::Value& of, std::string_view name) {
  if (name.starts_with(of.type()->tag)) name.remove_prefix(of.type()->tag.size());
  std::string text{name};
  if (const std::size_t bit = text.rfind("_BIT"); bit != std::string::npos) text.erase(bit);
  return text;
}

}  // namespace

const Resource* resource_of(const Resources& resources, const api::Value& handle, std::size_t submission) {
  using enum Resource::Type;
  const std::string_view type = handle.type_name();
  if (handle.kind() != api::ValueKind::Handle || handle.number() == 0) return nullptr;
  if (type == "VkImageView") {
    const api::Object* view = handle.object();
    if (view == nullptr || view->info["image"].type_name() != "VkImage") return nullptr;
    return resources.find_handle(Image, view->info["image"].number(), submission);
  }
  for (const auto& [name, kind] : {std::pair{"VkBuffer", Buffer}, std::pair{"VkImage", Image},
                                   std::pair{"VkQueryPool", QueryPool}, std::pair{"VkEvent", Event}}) {
    if (type == name) return resources.find_handle(kind, handle.number(), submission);
  }
  return nullptr;
}

api::Value command_info_of(const api::Value& args) {
  api::Value info;
  args.for_each_member([&](std::string_view name, const api::Value& member) {
    if (name.ends_with("Info")) info = member;
  });
  return info;
}

void describe_resource(Resource& resource, const api::Value& create_info) {
  const api::Value usage = create_info["usage"];
  for (const std::string_view flag : usage.flag_names()) resource.usage.push_back(without_tag(usage, flag));
  // SPARSE_BINDING is the lowest bit of both kinds of flags.
  resource.is_sparse = (create_info["flags"].number() & 1) != 0;
  if (resource.type == Resource::Type::Buffer) resource.size = Bytes{create_info["size"].number()};
  const api::Value format = create_info["format"];
  if (!format) return;
  const auto count = [](const api::Value& value) { return static_cast<std::uint32_t>(value.number()); };
  const api::Value extent = create_info["extent"];
  resource.image = {
      format.enum_name().empty() ? std::to_string(format.number()) : without_tag(format, format.enum_name()),
      count(extent["width"]),
      count(extent["height"]),
      count(extent["depth"]),
      count(create_info["mipLevels"]),
      count(create_info["arrayLayers"]),
      count(create_info["samples"])};
}

}  // namespace pm4::vulkan
