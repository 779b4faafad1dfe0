#include "api/vulkan/sync_request.hpp"

#include <algorithm>
#include <array>

namespace pm4 {
namespace {

using api::CallKind;
using api::Value;
using vulkan::ImplicitDependencies;
using vulkan::short_names;
using Dependencies = std::vector<SyncDependency>;

std::string_view without_prefix(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return name;
}

std::string_view layout_name(const Value& layout) {
  if (!layout) return {};
  return layout.enum_name().empty() ? "UNKNOWN" : without_prefix(layout.enum_name(), {"VK_IMAGE_LAYOUT_"});
}

std::uint32_t index_in(const Value& value) { return static_cast<std::uint32_t>(value.number()); }

/// The first form of a barrier leaves its stages to the call, which is then `stages`.
SyncDependency with_scopes(SyncDependency::Kind kind, const Value& barrier, const Value& stages) {
  return {.kind = kind,
          .source = {short_names(stages["srcStageMask"]), short_names(barrier["srcAccessMask"])},
          .destination = {short_names(stages["dstStageMask"]), short_names(barrier["dstAccessMask"])}};
}

/// `holder` is a VkDependencyInfo or, in the first form, the arguments.
void add_barriers(Dependencies& dependencies, const Value& holder) {
  const bool has_stages = static_cast<bool>(holder["srcStageMask"]);
  const auto add = [&](const Value& barriers, SyncDependency::Kind kind) {
    barriers.for_each_element([&](const Value& barrier) {
      SyncDependency& added =
          dependencies.emplace_back(with_scopes(kind, barrier, has_stages ? holder : barrier));
      added.object = barrier[kind == SyncDependency::Kind::Buffer ? "buffer" : "image"];
      added.barrier = barrier;
      constexpr std::uint64_t kStorageUsage = 0x8;
      if (const api::Object* image = kind == SyncDependency::Kind::Image ? added.object.object() : nullptr)
        added.has_storage_usage = (image->info["usage"].number() & kStorageUsage) != 0;
      added.old_layout = layout_name(barrier["oldLayout"]);
      added.new_layout = layout_name(barrier["newLayout"]);
      added.from = index_in(barrier["srcQueueFamilyIndex"]);
      added.to = index_in(barrier["dstQueueFamilyIndex"]);
    });
  };
  add(holder["pMemoryBarriers"], SyncDependency::Kind::Memory);
  add(holder["pBufferMemoryBarriers"], SyncDependency::Kind::Buffer);
  add(holder.extension("VkMemoryRangeBarriersInfoKHR")["pMemoryRangeBarriers"], SyncDependency::Kind::Memory);
  add(holder["pImageMemoryBarriers"], SyncDependency::Kind::Image);
  if (has_stages && dependencies.empty())
    dependencies.push_back(with_scopes(SyncDependency::Kind::Execution, {}, holder));
}

SyncRequest command_request(SyncRequest::Kind kind, const Value& args) {
  SyncRequest request{.kind = kind, .events = args["pEvents"].elements()};
  if (const Value event = args["event"]) request.events.push_back(event);
  if (const Value stages = args["stageMask"])
    request.dependencies.push_back({.source = {short_names(stages)}});
  add_barriers(request.dependencies, args["pDependencyInfo"] ? args["pDependencyInfo"] : args);
  args["pDependencyInfos"].for_each_element(
      [&](const Value& info) { add_barriers(request.dependencies, info); });
  return request;
}

/// One instance of a VkRenderPass.
class RenderPass {
 public:
  RenderPass(const Value& begin, const Value& info)
      : begin_(begin), info_(info), subpasses_(info["pSubpasses"].elements()) {}

  std::uint32_t subpass_count() const { return static_cast<std::uint32_t>(subpasses_.size()); }

  /// What takes effect ahead of a subpass. The end of the pass counts as one more.
  Dependencies ahead_of(std::uint32_t subpass, ImplicitDependencies implicit) const {
    Dependencies found;
    bool has_entry = false;
    bool has_exit = false;
    info_["pDependencies"].for_each_element([&](const Value& dependency) {
      const std::uint32_t from = index_in(dependency["srcSubpass"]);
      const std::uint32_t to = index_in(dependency["dstSubpass"]);
      if (to != subpass && (to != SyncDependency::kExternal || from + 1 != subpass)) return;
      const Value wide = dependency.extension("VkMemoryBarrier2");
      const Value& masks = wide ? wide : dependency;
      found.push_back(with_scopes(SyncDependency::Kind::Subpass, masks, masks));
      found.back().from = from;
      found.back().to = to;
      has_entry |= from == SyncDependency::kExternal;
      has_exit |= to == SyncDependency::kExternal;
    });

    const std::vector<Attachment> attachments = attachments_at(subpass);
    const bool is_always = implicit == ImplicitDependencies::Always;
    const bool needs_exit = !has_exit && std::ranges::any_of(attachments, [subpass](const Attachment& one) {
      return one.last_use && *one.last_use + 1 == subpass && one.before != one.final;
    });
    const bool needs_entry = !has_entry && std::ranges::any_of(attachments, [subpass](const Attachment& one) {
      return one.first_use == subpass && one.before != one.after;
    });
    if (is_always ? subpass == subpass_count() : needs_exit) {
      found.push_back(
          {.kind = SyncDependency::Kind::Implicit,
           .source = {{"ALL_COMMANDS"}, {"COLOR_ATTACHMENT_WRITE", "DEPTH_STENCIL_ATTACHMENT_WRITE"}},
           .is_extra = !needs_exit});
    }
    if (is_always ? subpass == 0 : needs_entry) {
      found.push_back(
          {.kind = SyncDependency::Kind::Implicit,
           .destination = {{"ALL_COMMANDS"},
                           {"INPUT_ATTACHMENT_READ", "COLOR_ATTACHMENT_READ", "COLOR_ATTACHMENT_WRITE",
                            "DEPTH_STENCIL_ATTACHMENT_READ", "DEPTH_STENCIL_ATTACHMENT_WRITE"}},
           .is_extra = !needs_entry});
    }
    add_transitions(found, attachments);
    return found;
  }

 private:
  /// That of the colour or depth, and that of the stencil.
  using Layouts = std::array<std::string_view, 2>;
  struct Attachment {
    Layouts before;  ///< As the subpass before leaves it.
    Layouts after;
    Layouts final;
    std::optional<std::uint32_t> first_use;
    std::optional<std::uint32_t> last_use;
  };

  static Layouts layouts_of(const Value& layout, const Value& stencil) {
    return {layout_name(layout), layout_name(stencil ? stencil : layout)};
  }

  std::vector<Attachment> attachments_at(std::uint32_t subpass) const {
    std::vector<Attachment> all;
    info_["pAttachments"].for_each_element([&](const Value& one) {
      const Value stencil = one.extension("VkAttachmentDescriptionStencilLayout");
      const Layouts initial = layouts_of(one["initialLayout"], stencil["stencilInitialLayout"]);
      const Layouts final = layouts_of(one["finalLayout"], stencil["stencilFinalLayout"]);
      all.push_back({initial, subpass == subpass_count() ? final : initial, final});
    });
    for (std::uint32_t index = 0; index < subpass_count(); ++index) {
      const auto use = [&](const Value& reference) {
        const Value number = reference["attachment"];
        if (!number || number.number() >= all.size()) return;
        Attachment& used = all[number.number()];
        const Layouts layouts = layouts_of(
            reference["layout"], reference.extension("VkAttachmentReferenceStencilLayout")["stencilLayout"]);
        if (index < subpass) used.before = layouts;
        if (index <= subpass && subpass < subpass_count()) used.after = layouts;
        used.first_use = used.first_use.value_or(index);
        used.last_use = index;
      };
      const Value& info = subpasses_[index];
      for (const std::string_view array : {"pInputAttachments", "pColorAttachments", "pResolveAttachments"})
        info[array].for_each_element(use);
      use(info["pDepthStencilAttachment"]);
      use(info.extension("VkSubpassDescriptionDepthStencilResolve")["pDepthStencilResolveAttachment"]);
      use(info.extension("VkFragmentShadingRateAttachmentInfoKHR")["pFragmentShadingRateAttachment"]);
    }
    return all;
  }

  void add_transitions(Dependencies& found, const std::vector<Attachment>& attachments) const {
    std::vector<Value> objects = vulkan::attachment_views(begin_);
    objects.resize(attachments.size());
    for (std::uint32_t i = 0; i < attachments.size(); ++i) {
      const Attachment& one = attachments[i];
      if (one.before == one.after) continue;
      const std::size_t aspect = one.before[0] == one.after[0] ? 1 : 0;
      found.push_back({.kind = SyncDependency::Kind::Attachment,
                       .object = objects[i],
                       .old_layout = one.before[aspect],
                       .new_layout = one.after[aspect],
                       .attachment = i});
    }
  }

  Value begin_;
  Value info_;
  std::vector<Value> subpasses_;
};

std::optional<SyncRequest> render_pass_request(const CallMapping& mapping, const MappedCall& call,
                                               ImplicitDependencies implicit) {
  const CallKind kind = call.call.kind();
  const MappedCall* opener = kind == CallKind::BeginRenderPass ? &call : mapping.call(call.render_pass);
  if (opener == nullptr) return std::nullopt;
  // Dynamic rendering has no render pass object, and orders nothing.
  const Value begin = opener->call.args()["pRenderPassBegin"];
  const api::Object* object = begin["renderPass"].object();
  if (object == nullptr) return std::nullopt;
  const RenderPass pass{begin, object->info};
  const std::uint32_t next = kind == CallKind::BeginRenderPass ? 0
                             : kind == CallKind::NextSubpass   ? call.subpass
                                                               : pass.subpass_count();
  if (next > pass.subpass_count()) return std::nullopt;
  SyncRequest request{SyncRequest::Kind::RenderPass, pass.ahead_of(next, implicit)};
  if (request.dependencies.empty()) return std::nullopt;
  return request;
}

}  // namespace

std::string_view name_of(SyncDependency::Kind kind) {
  constexpr std::array kNames{"execution", "memory", "buffer", "image", "subpass", "implicit", "attachment"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::string_view name_of(SyncRequest::Kind kind) {
  constexpr std::array kNames{"pipeline_barrier", "set_event", "reset_event", "wait_events", "render_pass"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::vector<std::string_view> vulkan::short_names(const Value& flags) {
  std::vector<std::string_view> names = flags.flag_names();
  for (std::string_view& name : names) {
    name = without_prefix(name, {"VK_PIPELINE_STAGE_2_", "VK_PIPELINE_STAGE_", "VK_ACCESS_2_", "VK_ACCESS_"});
    name = name.substr(0, name.rfind("_BIT"));
  }
  if (flags.unnamed_flags() != 0) names.emplace_back("UNKNOWN");
  return names;
}

std::vector<Value> vulkan::attachment_views(const Value& begin) {
  const Value given = begin.extension("VkRenderPassAttachmentBeginInfo")["pAttachments"];
  const api::Object* framebuffer = begin["framebuffer"].object();
  return (given || framebuffer == nullptr ? given : framebuffer->info["pAttachments"]).elements();
}

std::optional<ImplicitDependencies> vulkan::implicit_dependencies_of(
    std::optional<std::uint32_t> driver_version) {
  constexpr std::uint32_t kFirstToFollowVulkan = 25 << 22 | 3 << 12;
  if (!driver_version) return std::nullopt;
  // A build from the development branch, such as 25.2.99, may be from before the change or after it.
  if (*driver_version == (25 << 22 | 2 << 12 | 99)) return std::nullopt;
  return *driver_version != 0 && *driver_version < kFirstToFollowVulkan ? ImplicitDependencies::Always
                                                                        : ImplicitDependencies::AtTransitions;
}

std::optional<SyncRequest> vulkan::request_of(const CallMapping& mapping, const MappedCall& call,
                                              ImplicitDependencies implicit) {
  switch (call.call.kind()) {
    case CallKind::Barrier: return command_request(SyncRequest::Kind::Barrier, call.call.args());
    case CallKind::SetEvent: return command_request(SyncRequest::Kind::SetEvent, call.call.args());
    case CallKind::ResetEvent: return command_request(SyncRequest::Kind::ResetEvent, call.call.args());
    case CallKind::WaitEvents: return command_request(SyncRequest::Kind::WaitEvents, call.call.args());
    case CallKind::BeginRenderPass:
    case CallKind::NextSubpass:
    case CallKind::EndRenderPass: return render_pass_request(mapping, call, implicit);
    default: return std::nullopt;
  }
}

}  // namespace pm4
