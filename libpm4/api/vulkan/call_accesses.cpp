#include "api/vulkan/call_accesses.hpp"

#include <algorithm>
#include <array>

#include "api/vulkan/resources.hpp"

namespace pm4::vulkan {
namespace {

using api::Value;

constexpr std::uint64_t kColourAspect = 1;
constexpr std::uint64_t kDepthAndStencilAspects = 6;
/// No texel or block of any format is larger. A row has a byte for each texel, or more.
constexpr std::uint64_t kLargestTexel = 32;

std::uint16_t clamped(std::uint64_t number) {
  return static_cast<std::uint16_t>(std::min<std::uint64_t>(number, UINT16_MAX));
}

bool has_word(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

bool has_every_aspect(const Resource& resource, std::uint64_t aspects) {
  if (aspects == kColourAspect || aspects == kDepthAndStencilAspects) return true;
  return resource.image && (aspects & kDepthAndStencilAspects) != 0 &&
         !has_word(resource.image->format, "_S8");
}

/// Width, height and depth. A blit gives two corners, in either order, where others give an extent.
std::array<std::uint64_t, 3> sides_of(const Value& extent, const Value& corners) {
  if (extent) return {extent["width"].number(), extent["height"].number(), extent["depth"].number()};
  const std::vector<Value> both = corners.elements();
  if (both.size() != 2) return {};
  const auto side = [&both](std::string_view axis) {
    const std::uint64_t from = both[0][axis].number();
    const std::uint64_t to = both[1][axis].number();
    return std::max(from, to) - std::min(from, to);
  };
  return {side("x"), side("y"), side("z")};
}

bool fills_level(const ResourcePart& part, const std::array<std::uint64_t, 3>& sides) {
  if (part.resource == nullptr || !part.resource->image) return false;
  const Resource::Image& image = *part.resource->image;
  const unsigned level = std::min<unsigned>(part.subresources->first_level, 31);
  const auto whole = [level](std::uint32_t side) { return std::max(side >> level, 1U); };
  return sides[0] >= whole(image.width) && sides[1] >= whole(image.height) && sides[2] >= whole(image.depth);
}

/// The second form of a transfer has its arguments in one struct.
Value transfer_info(const Value& args) {
  Value info = args;
  args.for_each_member([&info](std::string_view name, const Value& member) {
    if (name.ends_with("Info")) info = member;
  });
  return info;
}

bool may_be_read_only(const Value& attachment, std::string_view layout) {
  return has_word(attachment[layout].enum_name(), "READ_ONLY") ||
         has_word(attachment["storeOp"].enum_name(), "NONE");
}

}  // namespace

std::optional<Resource::Range> ResourcePart::range() const {
  if (resource == nullptr || resource->ranges.size() != 1 || resource->evidence != Evidence::Exact ||
      resource->is_sparse)
    return std::nullopt;
  const Resource::Range& whole = resource->ranges[0];
  const Bytes end = subresources ? whole.size : std::min(whole.size, resource->size.value_or(whole.size));
  if (offset >= end) return std::nullopt;
  return Resource::Range{whole.va + offset, std::min(size, end - offset)};
}

ResourcePart CallAccesses::buffer_part(const Value& buffer, const Value& offset, std::uint64_t size) const {
  return {resource_of(resources_, buffer, submission_), Bytes{offset.number()}, Bytes{size}};
}

/// Takes a VkImageSubresourceRange or a VkImageSubresourceLayers.
ResourcePart CallAccesses::image_part(const Value& image, const Value& range) const {
  ResourcePart part{resource_of(resources_, image, submission_)};
  const bool has_levels = static_cast<bool>(range["levelCount"]);
  const std::uint64_t level = range[has_levels ? "baseMipLevel" : "mipLevel"].number();
  const std::uint64_t layer = range["baseArrayLayer"].number();
  Subresources& some = part.subresources.emplace(
      Subresources{clamped(level), clamped(has_levels ? level + range["levelCount"].number() - 1 : level),
                   clamped(layer), clamped(layer + range["layerCount"].number() - 1)});
  if (part.resource == nullptr || !part.resource->image) return part;
  const Resource::Image& whole = *part.resource->image;
  some.last_level = std::min(some.last_level, clamped(whole.levels - 1));
  some.last_layer = std::min(some.last_layer, clamped(whole.layers - 1));
  // The layers of a view of a 3D image are its slices.
  if (whole.depth > 1) some.first_layer = 0;
  part.is_partial = !has_every_aspect(*part.resource, range["aspectMask"].number());
  return part;
}

ResourcePart CallAccesses::view_part(const Value& view) const {
  const api::Object* object = view.object();
  return object == nullptr ? ResourcePart{} : image_part(view, object->info["subresourceRange"]);
}

ResourcePart CallAccesses::region_part(const Value& info, const Value& region, bool is_written) const {
  const Value extent = region[region["extent"] ? "extent" : "imageExtent"];
  if (const Value image = info[is_written ? "dstImage" : "srcImage"]) {
    const Value own = region[is_written ? "dstSubresource" : "srcSubresource"];
    ResourcePart part = image_part(image, own ? own : region["imageSubresource"]);
    part.is_partial |= !fills_level(part, sides_of(extent, region[is_written ? "dstOffsets" : "srcOffsets"]));
    return part;
  }
  const Value buffer = info[is_written ? "dstBuffer" : "srcBuffer"];
  if (!extent)
    return buffer_part(buffer, region[is_written ? "dstOffset" : "srcOffset"], region["size"].number());
  const auto at_least = [&](std::string_view pitch, std::string_view side) {
    return std::min<std::uint64_t>(std::max(region[pitch].number(), extent[side].number()), 1 << 20);
  };
  const std::uint64_t slices =
      clamped(std::max(extent["depth"].number(), region["imageSubresource"]["layerCount"].number()));
  ResourcePart part = buffer_part(buffer, region["bufferOffset"],
                                  at_least("bufferRowLength", "width") *
                                      at_least("bufferImageHeight", "height") * slices * kLargestTexel);
  part.is_partial = true;
  part.at_least = Bytes{std::max<std::uint64_t>(extent["width"].number(), 1)};
  return part;
}

bool CallAccesses::add_transfer(List& list, const api::Call& call) const {
  using enum PipelineStage;
  const std::string_view name = call.name();
  const Value info = transfer_info(call.args());
  const auto add = [&list](const ResourcePart& part, StageMask stages, bool writes) {
    list.push_back({part, usages_of(stages, writes ? kAnyWrite : kAnyRead), writes});
  };
  if (name == "vkCmdClearAttachments" || name == "vkCmdResetQueryPool") return true;
  if (name == "vkCmdFillBuffer" || name == "vkCmdUpdateBuffer") {
    // Validation layers differ on their stage.
    const Value size = info[info["size"] ? "size" : "dataSize"];
    add(buffer_part(info["dstBuffer"], info["dstOffset"], size.number()), mask_of(Copy, Clear), true);
  } else if (name == "vkCmdCopyQueryPoolResults") {
    constexpr std::uint64_t kLargestResult = 128;
    const std::uint64_t size = info["queryCount"].number() * info["stride"].number();
    add(buffer_part(info["dstBuffer"], info["dstOffset"], size == 0 ? kLargestResult : size), mask_of(Copy),
        true);
    list.back().is_partial = true;
  } else if (name.starts_with("vkCmdClear") && info["image"]) {
    info["pRanges"].for_each_element(
        [&](const Value& range) { add(image_part(info["image"], range), mask_of(Clear), true); });
  } else if (info["pRegions"] && (info["srcBuffer"] || info["srcImage"]) &&
             (info["dstBuffer"] || info["dstImage"])) {
    const StageMask stage = mask_of(name.starts_with("vkCmdBlit")      ? Blit
                                    : name.starts_with("vkCmdResolve") ? Resolve
                                                                       : Copy);
    info["pRegions"].for_each_element([&](const Value& region) {
      for (const bool writes : {false, true}) add(region_part(info, region, writes), stage, writes);
    });
  } else {
    return false;
  }
  return true;
}

bool CallAccesses::add_arguments(List& list, const api::Call& call) const {
  const std::string_view name = call.name();
  if (name.starts_with("vkCmdTraceRays") || name.starts_with("vkCmdExecute")) return false;
  if (!has_word(name, "Indirect")) return true;
  const Value args = call.args();
  if (!args["buffer"]) return false;
  constexpr std::uint64_t kLargestCommand = 20;
  const std::uint64_t count = args[args["drawCount"] ? "drawCount" : "maxDrawCount"].number();
  const std::uint64_t size =
      (std::max<std::uint64_t>(count, 1) - 1) * args["stride"].number() + kLargestCommand;
  const Usages usage = usages_of(mask_of(PipelineStage::DrawIndirect));
  list.push_back({buffer_part(args["buffer"], args["offset"], size), usage});
  if (args["countBuffer"])
    list.push_back({buffer_part(args["countBuffer"], args["countBufferOffset"], 4), usage});
  return true;
}

void CallAccesses::add_attachment(List& list, const Value& view, bool loads, bool may_be_read_only) const {
  using enum PipelineStage;
  if (view.number() == 0) return;
  const ResourcePart part = view_part(view);
  const std::uint64_t aspects = view.object() == nullptr
                                    ? kColourAspect
                                    : view.object()->info["subresourceRange"]["aspectMask"].number();
  // A resolve of depth counts as one of colour.
  const StageMask stages = (aspects & kDepthAndStencilAspects) == 0 ? mask_of(ColourOutput)
                           : loads || !may_be_read_only             ? mask_of(EarlyTests, LateTests)
                                                        : mask_of(EarlyTests, LateTests, ColourOutput);
  if (loads) list.push_back({part, usages_of(stages, kAnyRead)});
  list.push_back({part, usages_of(stages, kAnyWrite), true, !may_be_read_only});
}

bool CallAccesses::add_attachments(List& list, const Value& begin, bool is_end) const {
  const auto loads = [is_end](const Value& operation) {
    return !is_end && operation.enum_name().ends_with("_OP_LOAD");
  };
  if (const Value info = begin["pRenderingInfo"]) {
    const auto add = [&](const Value& one) {
      add_attachment(list, one["imageView"], loads(one["loadOp"]), may_be_read_only(one, "imageLayout"));
      if (one["resolveMode"].number() != 0) add_attachment(list, one["resolveImageView"], false, true);
    };
    info["pColorAttachments"].for_each_element(add);
    add(info["pDepthAttachment"]);
    add(info["pStencilAttachment"]);
    return !info.extension("VkRenderingFragmentShadingRateAttachmentInfoKHR") &&
           !info.extension("VkRenderingFragmentDensityMapAttachmentInfoEXT");
  }
  const api::Object* pass = begin["pRenderPassBegin"]["renderPass"].object();
  if (pass == nullptr) return false;
  const std::vector<Value> views = attachment_views(begin["pRenderPassBegin"]);
  const std::vector<Value> attachments = pass->info["pAttachments"].elements();
  std::vector<bool> is_written(attachments.size());
  pass->info["pSubpasses"].for_each_element([&](const Value& subpass) {
    const auto use = [&](const Value& reference) {
      if (reference && reference["attachment"].number() < is_written.size() &&
          !may_be_read_only(reference, "layout"))
        is_written[reference["attachment"].number()] = true;
    };
    subpass["pColorAttachments"].for_each_element(use);
    subpass["pResolveAttachments"].for_each_element(use);
    use(subpass["pDepthStencilAttachment"]);
  });
  for (std::size_t i = 0; i < std::min(views.size(), attachments.size()); ++i) {
    add_attachment(list, views[i], loads(attachments[i]["loadOp"]) || loads(attachments[i]["stencilLoadOp"]),
                   !is_written[i] || may_be_read_only(attachments[i], {}));
  }
  return views.size() == attachments.size();
}

std::optional<std::vector<CallAccess>> CallAccesses::of(const MappedCall& call) const {
  using enum api::CallKind;
  List list;
  const std::string_view name = call.call.name();
  bool is_known = true;
  switch (call.call.kind()) {
    case Transfer: is_known = add_transfer(list, call.call); break;
    case Draw:
    case Dispatch: is_known = add_arguments(list, call.call); break;
    case BeginRenderPass: is_known = add_attachments(list, call.call.args(), false); break;
    case EndRenderPass:
      is_known = call.render_pass != kNoCall &&
                 add_attachments(list, mapping_.call(call.render_pass)->call.args(), true);
      break;
    case Query: is_known = !name.starts_with("vkCmdWrite") || name.starts_with("vkCmdWriteTimestamp"); break;
    case State: is_known = !has_word(name, "ShadingRateImage") && !has_word(name, "InvocationMask"); break;
    case Other:
    case Unknown: is_known = false; break;
    default: break;
  }
  return is_known ? std::optional{std::move(list)} : std::nullopt;
}

ResourcePart CallAccesses::part_of(const SyncDependency& dependency) const {
  const Value& barrier = dependency.barrier;
  if (dependency.kind == SyncDependency::Kind::Attachment) return view_part(dependency.object);
  if (dependency.kind == SyncDependency::Kind::Image)
    return image_part(dependency.object, barrier["subresourceRange"]);
  return buffer_part(dependency.object, barrier["offset"], barrier["size"].number());
}

}  // namespace pm4::vulkan
