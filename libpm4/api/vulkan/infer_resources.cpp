// A capture without resource records still names the buffers and images that its calls refer to. Where a
// call's packets must point into one of them, they give its place away.

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "api/vulkan/resources.hpp"
#include "api/vulkan/work_trail.hpp"
#include "cp/work/access_reader.hpp"
#include "cp/work/targets.hpp"
#include "trace/buffer_map.hpp"
#include "trace/calls/recording.hpp"

namespace pm4::vulkan {
namespace {

/// Every command that shows an address pays for this walk, and a program's first frames use most of what it
/// has.
constexpr Dwords kInferenceBudget{1 << 22};

/// The views that a draw of a render pass has as its colour targets, by slot, and as its depth target.
struct PassViews {
  std::vector<api::Value> colors;
  api::Value depth;
};

PassViews views_of_pass(const api::Value& args, std::uint32_t subpass) {
  PassViews views;
  if (const api::Value info = args["pRenderingInfo"]) {
    info["pColorAttachments"].for_each_element(
        [&](const api::Value& attachment) { views.colors.push_back(attachment["imageView"]); });
    views.depth = info[info["pDepthAttachment"] ? "pDepthAttachment" : "pStencilAttachment"]["imageView"];
    return views;
  }
  const api::Value begin = args["pRenderPassBegin"];
  const api::Object* pass = begin["renderPass"].object();
  const api::Object* framebuffer = begin["framebuffer"].object();
  if (pass == nullptr || framebuffer == nullptr) return views;
  const api::Value given = begin.extension("VkRenderPassAttachmentBeginInfo")["pAttachments"];
  const api::Value all = given ? given : framebuffer->info["pAttachments"];
  const auto view_of = [&](const api::Value& use) { return use ? all.at(use["attachment"].number()) : use; };
  const api::Value info = pass->info["pSubpasses"].at(subpass);
  info["pColorAttachments"].for_each_element(
      [&](const api::Value& use) { views.colors.push_back(view_of(use)); });
  views.depth = view_of(info["pDepthStencilAttachment"]);
  return views;
}

class Inference {
 public:
  Inference(const Session& session, std::vector<Resource>& resources)
      : session_(session),
        resources_(resources),
        cp_(session.trace(), {.addresses = Follow::Addresses::Fields}) {}

  void add_submission(std::size_t submission, const std::shared_ptr<const Contents>& contents) {
    submission_ = submission;
    const CallMapping mapping{session_, submission, contents, Causes::LeftOut};
    for (const MappedCall& call : mapping.calls()) meet_all(call.call.args());
    cp_.begin_submission(submission, *contents);
    reader_.begin(device().gpu, contents->memory.get());
    const MappedCall* previous = nullptr;
    for (Walker walker{session_, submission, contents}; const Step* step = walker.next();
         walker.skip_padding()) {
      const Effects& effects = cp_.visit(*step);
      if (!is_work(*step) && !effects.starts_dma()) continue;
      const PacketRun& run = mapping.run_at(step->id.index);
      const MappedCall* call = mapping.call(run.call);
      if (call == nullptr || run.evidence != Evidence::Exact) continue;
      learn_from(*step, effects, mapping, *call, std::exchange(previous, call) != call);
    }
  }

 private:
  const Device& device() const { return session_.trace().device_of(submission_); }

  /// The index of the buffer or image that a handle or a view stands for.
  std::optional<std::size_t> meet(api::Value handle) {
    if (handle.type_name() == "VkImageView" && handle.object() != nullptr)
      handle = handle.object()->info["image"];
    const bool is_image = handle.type_name() == "VkImage";
    if ((!is_image && handle.type_name() != "VkBuffer") || handle.number() == 0) return std::nullopt;
    const api::Object* object = handle.object();
    const std::size_t owner = session_.trace().submissions()[submission_].device;
    const auto [known, is_new] = indexes_.try_emplace({owner, handle.number(), object}, resources_.size());
    if (is_new) {
      resources_.push_back({.type = is_image ? Resource::Type::Image : Resource::Type::Buffer,
                            .device = owner,
                            .handle = handle.number(),
                            .evidence = Evidence::Inferred,
                            .is_swapchain = is_image && object == nullptr,
                            .first_submission = submission_});
      if (const auto ordinal = handle.ordinal())
        resources_.back().ordinal = ordinal_of(resources_.back().type, *ordinal);
      if (object != nullptr) describe_resource(resources_.back(), object->info);
    }
    Resource& resource = resources_[known->second];
    if (resource.names.empty() && !handle.text().empty())
      resource.names.push_back({0, std::string{handle.text()}});
    return known->second;
  }

  void meet_all(const api::Value& value) {
    if (value.kind() == api::ValueKind::Array) {
      value.for_each_element([this](const api::Value& element) { meet_all(element); });
    } else if (value.kind() == api::ValueKind::Struct) {
      value.for_each_member([this](std::string_view, const api::Value& member) { meet_all(member); });
    } else if (value.type_name() == "VkFramebuffer" && value.object() != nullptr) {
      const api::Value views = value.object()->info["pAttachments"];
      views.for_each_element([this](const api::Value& view) { meet(view); });
    } else if (value.kind() == api::ValueKind::Handle) {
      meet(value);
    }
  }

  /// Says that some bytes are in a resource. All that is learnt of one must lie in one mapping.
  void include(std::optional<std::size_t> index, Address va, Bytes size) {
    const BufferMap::Entry* entry = index ? device().buffers->find(va, submission_) : nullptr;
    if (entry == nullptr || entry->is_freed_at(submission_)) return;
    Resource& resource = resources_[*index];
    const std::uint64_t end = std::min(va.value() + size.count, entry->end());
    if (resource.ranges.empty()) {
      resource.ranges.push_back({va, Bytes{end - va.value()}, {}, entry->buffer.id});
      resource.freed_before = entry->freed_before;
    } else if (Resource::Range& range = resource.ranges[0];
               resource.type == Resource::Type::Image && range.buffer_object == entry->buffer.id) {
      const std::uint64_t last = std::max(end, range.va.value() + range.size.count);
      range.va = std::min(range.va, va);
      range.size = Bytes{last - range.va.value()};
    }
  }

  void include_image(const api::Value& image, const WorkAccess& access) {
    const bool has_size =
        access.bound == WorkAccess::Bound::Exact || access.bound == WorkAccess::Bound::AtLeast;
    // The size of metadata is an estimate, and before GFX9 a swizzle can take its address past the image.
    const bool is_metadata = access.metadata != WorkAccess::Metadata::None;
    if (is_metadata && device().gpu.generation < Generation::Gfx9) return;
    include(meet(image), access.va, has_size && !is_metadata ? access.size : Bytes{1});
  }

  void include_buffer(const api::Value& buffer, const api::Value& offset, Address at) {
    const std::optional<std::size_t> index = meet(buffer);
    if (!index || !offset || !resources_[*index].size) return;
    const Address start = at - Bytes{offset.number()};
    const BufferMap::Entry* entry = device().buffers->find(start, submission_);
    if (entry != nullptr && resources_[*index].size->count <= entry->end() - start.value())
      include(index, start, *resources_[*index].size);
  }

  void learn_from(const Step& step, const Effects& effects, const CallMapping& mapping,
                  const MappedCall& call, bool is_first) {
    const api::CallKind kind = call.call.kind();
    const api::Value args = call.call.args();
    if (kind == api::CallKind::Draw || kind == api::CallKind::Dispatch) {
      // The arguments are the only memory that a plain indirect packet names.
      if (is_first && effects.launch && effects.addresses.size() == 1 && args["buffer"])
        include_buffer(args["buffer"], args["offset"], effects.addresses[0].va);
      if (step.packet.category() == Category::Draw) learn_from_targets(mapping, call);
      return;
    }
    const WorkTrail trail = is_work(step)
                                ? WorkTrail::of(reader_.read(step.packet, cp_.state(), step.ib->vmid))
                                : WorkTrail::of_dma(effects);
    if (kind == api::CallKind::Transfer) return learn_from_transfer(args, trail, is_first);
    const api::Value barriers =
        (args["pDependencyInfo"] ? args["pDependencyInfo"] : args)["pImageMemoryBarriers"];
    if (barriers.size() != 1) return;
    for (const WorkAccess& access : trail.writes) include_image(barriers.at(0)["image"], access);
  }

  void learn_from_targets(const CallMapping& mapping, const MappedCall& draw) {
    const MappedCall* begin = mapping.call(draw.render_pass);
    if (begin == nullptr) return;
    const PassViews views = views_of_pass(begin->call.args(), draw.subpass);
    WorkAccesses targets;
    add_targets(device().gpu.generation, cp_.state(), targets);
    for (const WorkAccess& target : targets.accesses) {
      if (target.unit != WorkAccess::Unit::Color) {
        include_image(views.depth, target);
      } else if (target.slot < views.colors.size()) {
        include_image(views.colors[target.slot], target);
      }
    }
  }

  void learn_from_transfer(const api::Value& args, const WorkTrail& trail, bool is_first) {
    const api::Value info = command_info_of(args) ? command_info_of(args) : args;
    const api::Value region = info["pRegions"] ? info["pRegions"].at(0) : info;
    const auto learn = [&](std::string_view image, std::string_view buffer, std::string_view offset,
                           const std::vector<WorkAccess>& accesses) {
      for (const WorkAccess& access : accesses) {
        if (access.image) include_image(info[image] ? info[image] : info["image"], access);
      }
      if (is_first && accesses.size() == 1 && !accesses[0].image && info["pRegions"].size() <= 1)
        include_buffer(info[buffer], region[offset] ? region[offset] : region["bufferOffset"],
                       accesses[0].base);
    };
    learn("dstImage", "dstBuffer", "dstOffset", trail.writes);
    // A decompression of the destination reads that too.
    const bool is_in_place =
        !trail.reads.empty() && !trail.writes.empty() && trail.reads[0].base == trail.writes[0].base;
    if (!is_in_place && !info["image"]) learn("srcImage", "srcBuffer", "srcOffset", trail.reads);
  }

  const Session& session_;
  std::vector<Resource>& resources_;
  std::size_t submission_ = 0;
  Processor cp_;
  AccessReader reader_;
  std::map<std::tuple<std::size_t, std::uint64_t, const api::Object*>, std::size_t> indexes_;
};

}  // namespace

void infer_resources(const Session& session, std::vector<Resource>& resources) {
  const Trace& trace = session.trace();
  std::vector<bool> is_recorded(trace.devices.size());
  for (const Resource& resource : resources) is_recorded[resource.device] = true;
  Inference inference{session, resources};
  Dwords spent;
  for (std::size_t index = 0; index < trace.submissions().size() && spent < kInferenceBudget; ++index) {
    if (is_recorded[trace.submissions()[index].device] || !trace.device_of(index).buffers ||
        trace.calls->first_call(index) == trace.calls->first_call(index + 1))
      continue;
    try {
      const std::shared_ptr<const Contents> contents = trace.contents(index);
      spent += size_of(*contents) + Dwords{contents->calls ? contents->calls->call_count : 0};
      if (contents->calls && spent < kInferenceBudget) inference.add_submission(index, contents);
    } catch (const Error&) {
      return;  // Whoever reads that submission is told.
    }
  }
}

}  // namespace pm4::vulkan
