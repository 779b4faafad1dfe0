#include "analysis/hazards/access_list.hpp"

#include <algorithm>
#include <utility>

#include "api/vulkan/call_accesses.hpp"

namespace pm4 {
namespace {

Touches touches_of(const WorkAccess& access) {
  if (access.is_whole) return Touches::Whole;
  if (access.unit == WorkAccess::Unit::VertexFetch && !access.is_tightened) return Touches::Vertices;
  return access.bound == WorkAccess::Bound::AtMost ? Touches::AtMost : Touches::Some;
}

bool has_transfers(const Contents& contents) {
  return contents.calls != nullptr &&
         std::ranges::any_of(contents.calls->command_buffers, [](const api::CommandBuffer& buffer) {
           return std::ranges::find(buffer.calls, api::CallKind::Transfer, &api::Call::kind) !=
                  buffer.calls.end();
         });
}

}  // namespace

void AccessList::begin_submission(std::size_t submission, std::shared_ptr<const Contents> contents) {
  submission_ = submission;
  contents_ = std::move(contents);
  mapping_.reset();
  version_.reset();
  transfer_ = kNoCall;
  has_transfers_ = has_transfers(*contents_);
  reader_.begin(session_.trace().device_of(submission).gpu, contents_->memory.get());
}

const CallMapping& AccessList::mapping() {
  if (!mapping_) mapping_.emplace(session_, submission_, contents_, Causes::LeftOut);
  return *mapping_;
}

std::span<const ListedAccess> AccessList::read(const Step& step, const Effects& effects, const Processor& cp,
                                               bool skips_repeats) {
  list_.clear();
  has_unbounded_ = false;
  const Moment now = moment_of(step.id);
  for (const MemoryAccess& access : effects.accesses) {
    const std::optional<MemoryPath> path = path_of(access, step, effects);
    if (!path) continue;
    const std::optional<Address> base = access.base ? cp.base(*access.base, step.packet).va : Address{};
    has_unbounded_ |= !base;
    // The reader knows how many indices are fetched.
    if (!base || (effects.launch && access.field->id == FieldId::IndexBase) ||
        (effects.binding && !effects.launch))
      continue;
    // Without a size, the first byte is all that is known. A tiled image has the same one for every region.
    const Touches touches = access.at_most                              ? Touches::AtMost
                            : !access.size && path->agent == Agent::Dma ? Touches::Box
                                                                        : Touches::Whole;
    list_.push_back({{*path, access.access != spec::Access::Write, access.writes(), now},
                     ByteRegion::of(*base + Bytes{access.va.value()}, access.size.value_or(Bytes{1})),
                     access.is_conditional ? Touches::AtMost : touches,
                     access.access == spec::Access::ReadWrite});
  }
  if (!effects.launch) return list_;
  if (!is_work(step) || step.packet.language() != Language::Pm4) {
    has_unbounded_ = true;
    return list_;
  }
  const WorkAccesses& work =
      reader_.read(step.packet, cp.state(), step.ib->vmid, cp.base(Base::Indices, step.packet).va);
  const bool is_same = std::exchange(version_, reader_.version()) == reader_.version();
  add_work(step, work, is_same && skips_repeats);
  return list_;
}

void AccessList::add_work(const Step& step, const WorkAccesses& work, bool is_repeat) {
  const bool is_dispatch = step.packet.category() == Category::Dispatch;
  const bool is_transfer =
      has_transfers_ && follow_transfer(step, is_dispatch ? Agent::ComputeShader : Agent::PixelShader);
  has_unbounded_ |= (work.unbounded_reads || work.unbounded_writes) && !(is_transfer && is_transfer_known_);
  std::span<const WorkAccess> accesses = work.accesses;
  if (is_repeat)
    accesses = accesses.last(!accesses.empty() && accesses.back().unit == WorkAccess::Unit::Index ? 1 : 0);
  for (const WorkAccess& access : accesses) {
    if (access.is_private() || access.bound == WorkAccess::Bound::Unknown || access.size == Bytes{}) continue;
    ListedAccess listed{{path_of(access, step.packet.target().generation), access.reads(), access.writes(),
                         moment_of(step.id)},
                        ByteRegion::of(access.va, access.size),
                        touches_of(access),
                        access.kind == WorkAccess::Kind::Atomic,
                        access.metadata != WorkAccess::Metadata::None};
    if (access.image) {
      listed.where.image = access.base.value();
      listed.where.subresources = access.image->subresources;
      if (is_transfer) listed.touches = has_regions_ ? Touches::Box : Touches::Whole;
    } else if (is_transfer && !access.is_table && access.unit != WorkAccess::Unit::Code) {
      const auto holds_it = [&](const ByteRegion& buffer) { return buffer.overlaps(listed.where); };
      if (std::ranges::any_of(transfer_buffers_, holds_it)) continue;
      // A driver's view of a buffer may run to its end.
      if (!is_transfer_known_ && listed.touches == Touches::Some) listed.where.end = listed.where.first + 1;
    }
    list_.push_back(listed);
  }
}

/// A driver's shaders for a transfer reach buffers through bare pointers and loose views, so the bytes come
/// from the call's arguments, at its first draw or dispatch. Returns whether the packet is of a transfer.
bool AccessList::follow_transfer(const Step& step, Agent agent) {
  const CallIndex index = mapping().run_at(step.id.index).call;
  if (index == kNoCall || mapping().call(index)->call.kind() != api::CallKind::Transfer) return false;
  if (std::exchange(transfer_, index) == index) return true;
  const auto accesses =
      vulkan::CallAccesses{session_.resources(), mapping(), submission_}.of(*mapping().call(index));
  is_transfer_known_ = accesses.has_value();
  has_regions_ = !accesses || accesses->empty();
  transfer_buffers_.clear();
  for (const vulkan::CallAccess& access :
       accesses ? std::span{*accesses} : std::span<const vulkan::CallAccess>{}) {
    if (access.subresources) {
      has_regions_ |= access.is_partial || access.resource == nullptr;
      continue;
    }
    const std::optional<Resource::Range> range = access.range();
    is_transfer_known_ &= range.has_value();
    if (!range) continue;
    const ByteRegion whole = ByteRegion::of(access.resource->ranges[0].va, access.resource->ranges[0].size);
    if (std::ranges::find(transfer_buffers_, whole) == transfer_buffers_.end())
      transfer_buffers_.push_back(whole);
    list_.push_back({{vector_path(agent, step.packet.target().generation), !access.writes, access.writes,
                      moment_of(step.id)},
                     ByteRegion::of(range->va, access.is_partial ? std::min(access.at_least, range->size)
                                                                 : range->size)});
  }
  return true;
}

std::uint64_t AccessList::inputs_of(const Step& step, const RegisterState& state) const {
  if (step.packet.category() != Category::Dispatch || std::ranges::any_of(list_, &ListedAccess::is_atomic))
    return 0;
  std::uint64_t hash = 1;
  const auto mix = [&hash](std::uint32_t value) {
    hash = (std::rotl(hash, 29) ^ value) * 0x9e3779b97f4a7c15;
  };
  const ShaderRegisters& registers = shader_registers(step.packet.target().generation);
  const StageRegisters& stage = registers[Stage::Cs];
  for (const std::uint32_t dword : step.packet.dwords()) mix(dword);
  for (const StageField& start : registers.start) mix(state[start.offset].value);
  for (std::uint32_t i = 0; i < stage.user_data_count; ++i) mix(state[stage.user_data + i].value);
  mix(state[stage.address_low.offset].value);
  return hash;
}

}  // namespace pm4
