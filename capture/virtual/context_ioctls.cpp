// Contexts, buffer lists, and the fences of jobs by their numbers.

#include <linux/capability.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "capture/virtual/handlers.hpp"

namespace pm4::virtual_gpu {
namespace {

/// One context at a time may choose the clocks.
struct StablePstate {
  std::weak_ptr<Context> owner;
  std::uint32_t level = AMDGPU_CTX_STABLE_PSTATE_NONE;

  static StablePstate& get() {
    static auto* const state = new StablePstate;
    if (state->owner.expired()) state->level = AMDGPU_CTX_STABLE_PSTATE_NONE;
    return *state;
  }
};

void set_stable_pstate(const std::shared_ptr<Context>& context, std::uint32_t level) {
  require(level <= AMDGPU_CTX_STABLE_PSTATE_PEAK);
  StablePstate& state = StablePstate::get();
  require(state.owner.expired() || state.owner.lock() == context, EBUSY);
  state = {level == AMDGPU_CTX_STABLE_PSTATE_NONE ? nullptr : context, level};
}

FencePtr fence_of(const File& file, const drm_amdgpu_fence& name) {
  return file.contexts.at(name.ctx_id, EINVAL)->fence(name.ip_type, name.ip_instance, name.ring, name.seq_no);
}

}  // namespace

void require_sys_nice() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> sets{};
  syscall(SYS_capget, &header, sets.data());
  require((sets[0].effective >> CAP_SYS_NICE & 1) != 0, EACCES);
}

void operate_on_context(const Call& call, drm_amdgpu_ctx& request) {
  const drm_amdgpu_ctx_in in = request.in;
  const std::uint64_t resets = Scheduler::get().resets();
  require(in.flags == 0 || in.op == AMDGPU_CTX_OP_SET_STABLE_PSTATE);
  if (in.op == AMDGPU_CTX_OP_ALLOC_CTX) {
    if (in.priority == AMDGPU_CTX_PRIORITY_HIGH || in.priority == AMDGPU_CTX_PRIORITY_VERY_HIGH)
      require_sys_nice();
    const auto made =
        std::make_shared<Context>(Context{.resets_at_start = resets, .resets_at_query = resets});
    request.out.alloc.ctx_id = made->id = call.file->contexts.add(made);
    return;
  }
  const std::shared_ptr<Context> context = call.file->contexts.at(in.ctx_id, EINVAL);
  switch (in.op) {
    case AMDGPU_CTX_OP_FREE_CTX:
      call.file->contexts.remove(in.ctx_id, EINVAL);
      for (const auto& [name, entity] : context->entities)
        call.file->machine.remove_queue(context->queue_key(name.second));
      break;
    case AMDGPU_CTX_OP_QUERY_STATE:
      request.out.state = {};
      if (std::exchange(context->resets_at_query, resets) != resets)
        request.out.state.reset_status = AMDGPU_CTX_UNKNOWN_RESET;
      break;
    case AMDGPU_CTX_OP_QUERY_STATE2:
      request.out.state = {};
      if (context->resets_at_start != resets) request.out.state.flags |= AMDGPU_CTX_QUERY2_FLAGS_RESET;
      if (context->is_guilty) request.out.state.flags |= AMDGPU_CTX_QUERY2_FLAGS_GUILTY;
      break;
    case AMDGPU_CTX_OP_GET_STABLE_PSTATE: request.out.pstate.flags = StablePstate::get().level; break;
    case AMDGPU_CTX_OP_SET_STABLE_PSTATE: set_stable_pstate(context, in.flags); break;
    default: refuse(EINVAL);
  }
}

/// There are no VMIDs to run out of.
void operate_on_vm(const Call&, drm_amdgpu_vm& request) {
  require(request.in.flags == 0);
  require(request.in.op == AMDGPU_VM_OP_RESERVE_VMID || request.in.op == AMDGPU_VM_OP_UNRESERVE_VMID);
}

BufferList read_buffer_list(const File& file, const drm_amdgpu_bo_list_in& request) {
  constexpr std::uint32_t kMostEntries = 128 * 1024;
  require(request.bo_number <= kMostEntries);
  const auto entries =
      copy_in<std::byte>(request.bo_info_ptr, std::uint64_t{request.bo_number} * request.bo_info_size);
  BufferList list;
  for (std::size_t i = 0; i < request.bo_number; ++i) {
    std::uint32_t handle = 0;
    if (request.bo_info_size >= sizeof handle)
      std::memcpy(&handle, &entries[i * request.bo_info_size], sizeof handle);
    list.push_back(file.buffers.at(handle, ENOENT));
  }
  return list;
}

void operate_on_buffer_list(const Call& call, drm_amdgpu_bo_list& request) {
  Handles<BufferList>& lists = call.file->buffer_lists;
  std::uint32_t handle = request.in.list_handle;
  switch (request.in.operation) {
    case AMDGPU_BO_LIST_OP_CREATE:
      handle = lists.add(std::make_shared<BufferList>(read_buffer_list(*call.file, request.in)));
      break;
    case AMDGPU_BO_LIST_OP_UPDATE:
      *lists.at(handle, ENOENT) = read_buffer_list(*call.file, request.in);
      break;
    case AMDGPU_BO_LIST_OP_DESTROY:
      if (lists.find(handle)) lists.remove(handle, ENOENT);
      handle = 0;
      break;
    default: refuse(EINVAL);
  }
  request.in = {};
  request.out.list_handle = handle;
}

void wait_for_job(const Call& call, drm_amdgpu_wait_cs& request) {
  const drm_amdgpu_wait_cs_in& in = request.in;
  const FencePtr fence = fence_of(*call.file, {in.ctx_id, in.ip_type, in.ip_instance, in.ring, in.handle});
  const bool has_ended = call.wait(amdgpu_deadline(in.timeout), Fences{fence});
  require(fence->error() == 0, fence->error());
  request.in = {};
  request.out.status = has_ended ? 0 : 1;
}

void wait_for_jobs(const Call& call, drm_amdgpu_wait_fences& request) {
  Fences fences;
  for (const drm_amdgpu_fence& name : copy_in<drm_amdgpu_fence>(request.in.fences, request.in.fence_count))
    fences.push_back(fence_of(*call.file, name));
  const Clock::time_point deadline = amdgpu_deadline(request.in.timeout_ns);
  const auto first = [&] { return std::ranges::find_if(fences, &Fence::is_signalled); };
  drm_amdgpu_wait_fences_out out{};
  if (request.in.wait_all != 0) {
    out.status = call.wait(deadline, fences) ? 1 : 0;
    for (const FencePtr& fence : fences) require(fence->error() == 0, fence->error());
  } else {
    require(!fences.empty());
    out.status = call.wait(deadline, [&] { return first() != fences.end(); }) ? 1 : 0;
    out.first_signaled = out.status != 0 ? static_cast<std::uint32_t>(first() - fences.begin()) : ~0U;
    if (out.status != 0) require((*first())->error() == 0, (*first())->error());
  }
  request.in = {};
  request.out = out;
}

void export_fence(const Call& call, drm_amdgpu_fence_to_handle& request) {
  const FencePtr fence = fence_of(*call.file, request.in.fence);
  const auto object = std::make_shared<SyncObject>();
  object->put(0, fence);
  switch (request.in.what) {
    case AMDGPU_FENCE_TO_HANDLE_GET_SYNCOBJ: request.out.handle = call.file->sync_objects.add(object); break;
    case AMDGPU_FENCE_TO_HANDLE_GET_SYNCOBJ_FD:
      request.out.handle = static_cast<std::uint32_t>(object->export_descriptor());
      break;
    case AMDGPU_FENCE_TO_HANDLE_GET_SYNC_FILE_FD:
      request.out.handle = static_cast<std::uint32_t>(export_sync_file(fence));
      break;
    default: refuse(EINVAL);
  }
}

}  // namespace pm4::virtual_gpu
