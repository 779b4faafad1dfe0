// Buffer objects: making, mapping and sharing them.

#include <algorithm>
#include <bit>

#include "capture/virtual/handlers.hpp"
#include "capture/virtual/identity.hpp"

namespace pm4::virtual_gpu {
namespace {

constexpr std::uint64_t kMemoryDomains =
    AMDGPU_GEM_DOMAIN_CPU | AMDGPU_GEM_DOMAIN_GTT | AMDGPU_GEM_DOMAIN_VRAM;
constexpr std::uint64_t kOnChipDomains = AMDGPU_GEM_DOMAIN_GDS | AMDGPU_GEM_DOMAIN_GWS | AMDGPU_GEM_DOMAIN_OA;
/// The offset for mmap() is a handle shifted by this, which keeps buffers apart.
constexpr unsigned kOffsetShift = 36;

constexpr bool is_page_aligned(std::uint64_t bits) { return bits % uapi::kPageSize == 0; }
constexpr std::uint64_t whole_pages(std::uint64_t size) {
  return (size + uapi::kPageSize - 1) & -uapi::kPageSize;
}

/// What does not fit in VRAM goes to GTT, and the kernel evicts to make room, until the machine's memory is
/// full too.
void require_room(drm_amdgpu_gem_create_in& wanted) {
  const drm_amdgpu_memory_info& memory = Identity::get()->memory;
  if (wanted.domains == AMDGPU_GEM_DOMAIN_VRAM && wanted.bo_size >= memory.vram.total_heap_size)
    wanted.domains |= AMDGPU_GEM_DOMAIN_GTT;
  require((wanted.domains & AMDGPU_GEM_DOMAIN_GTT) == 0 || wanted.bo_size < memory.gtt.total_heap_size,
          ENOMEM);
  const std::uint64_t used = Buffer::usage(AMDGPU_GEM_DOMAIN_VRAM) + Buffer::usage(AMDGPU_GEM_DOMAIN_GTT);
  const std::uint64_t most = 2 * (memory.vram.total_heap_size + memory.gtt.total_heap_size);
  require(wanted.bo_size <= most && used <= most - wanted.bo_size, ENOMEM);
}

bool may_map(const Buffer& buffer) {
  return buffer.user_memory() == 0 && !buffer.has_flag(AMDGPU_GEM_CREATE_NO_CPU_ACCESS);
}

std::uint32_t handle_in(File& file, const std::shared_ptr<Buffer>& buffer) {
  for (const auto& [handle, known] : file.buffers.all()) {
    if (known == buffer) return handle;
  }
  return file.buffers.add(buffer);
}

void check_address(const uapi::GemVa& request) {
  constexpr std::uint64_t kReservedBottom = 1 << 16;
  constexpr std::uint64_t kHoleStart = std::uint64_t{1} << 47;
  constexpr std::uint32_t kPageFlags = AMDGPU_VM_DELAY_UPDATE | AMDGPU_VM_PAGE_READABLE |
                                       AMDGPU_VM_PAGE_WRITEABLE | AMDGPU_VM_PAGE_EXECUTABLE |
                                       AMDGPU_VM_MTYPE_MASK | uapi::kPageNoAlloc;
  constexpr std::uint32_t kSparseFlags = AMDGPU_VM_DELAY_UPDATE | AMDGPU_VM_PAGE_PRT;
  const Identity& identity = *Identity::get();
  const std::uint64_t limit = identity.address_limit();
  require(request.va_address >=
          std::min<std::uint64_t>(kReservedBottom, identity.device.virtual_address_offset));
  require(request.va_address < kHoleStart || request.va_address >= -kHoleStart);
  require(request.map_size <= limit && Address{request.va_address}.value() <= limit - request.map_size);
  require((request.flags & ~kPageFlags) == 0 || (request.flags & ~kSparseFlags) == 0);
  require(request.operation >= AMDGPU_VA_OP_MAP && request.operation <= AMDGPU_VA_OP_REPLACE);
}

void apply_mapping(File& file, const uapi::GemVa& request) {
  const bool has_buffer =
      request.operation != AMDGPU_VA_OP_CLEAR && (request.flags & AMDGPU_VM_PAGE_PRT) == 0;
  const std::shared_ptr<Buffer> buffer = has_buffer ? file.buffers.at(request.handle, ENOENT) : nullptr;
  const Mapping mapping{Address{request.va_address & -uapi::kPageSize},
                        Bytes{request.map_size},
                        Bytes{request.offset_in_bo},
                        request.flags,
                        {.handle = has_buffer ? request.handle : 0}};
  if (request.operation == AMDGPU_VA_OP_UNMAP) {
    const Mapping* const found = file.vm.find(mapping.va);
    require(found != nullptr && found->va == mapping.va && found->buffer.handle == mapping.buffer.handle,
            ENOENT);
    return file.vm.clear(mapping.va, found->size);
  }
  require(request.map_size != 0 && is_page_aligned(request.va_address | request.map_size));
  if (request.operation == AMDGPU_VA_OP_CLEAR) return file.vm.clear(mapping.va, mapping.size);
  require(is_page_aligned(request.offset_in_bo));
  require(!buffer ||
          (request.map_size <= buffer->size() && request.offset_in_bo <= buffer->size() - request.map_size));
  if (file.vm.overlaps(mapping.va, mapping.size)) {
    require(request.operation == AMDGPU_VA_OP_REPLACE);
    file.vm.clear(mapping.va, mapping.size);
  }
  file.vm.map(mapping, buffer);
}

std::map<std::uint32_t, std::weak_ptr<Buffer>>& named_buffers() {
  static auto* const buffers = new std::map<std::uint32_t, std::weak_ptr<Buffer>>;
  return *buffers;
}

bool is_for_writing(std::uint64_t flags) {
  require((flags & DMA_BUF_SYNC_RW) != 0);
  return (flags & DMA_BUF_SYNC_WRITE) != 0;
}

}  // namespace

void create_buffer(const Call& call, drm_amdgpu_gem_create& request) {
  const Identity& identity = *Identity::get();
  drm_amdgpu_gem_create_in wanted = request.in;
  const std::uint64_t special = wanted.domains & ~kMemoryDomains;
  require((wanted.domain_flags & ~uapi::kSettableCreateFlags) == 0 && wanted.bo_size != 0);
  require((special & ~(kOnChipDomains | (identity.has_user_queues() ? uapi::kDomainDoorbell : 0))) == 0);
  require(special == 0 || std::has_single_bit(wanted.domains));
  require((wanted.domain_flags & AMDGPU_GEM_CREATE_ENCRYPTED) == 0 ||
          (identity.device.ids_flags & AMDGPU_IDS_FLAGS_TMZ) != 0);
  if ((special & kOnChipDomains) != 0) {
    require((wanted.domain_flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID) == 0);
    require(wanted.bo_size <= identity.on_chip_size(special), ENOMEM);
    wanted.domain_flags |= AMDGPU_GEM_CREATE_NO_CPU_ACCESS;
  }
  require_room(wanted);
  wanted.bo_size = whole_pages(wanted.bo_size);
  wanted.alignment = whole_pages(wanted.alignment);
  wanted.domain_flags |= AMDGPU_GEM_CREATE_VRAM_CLEARED;
  request.in = {};
  request.out.handle = call.file->buffers.add(std::make_shared<Buffer>(wanted));
}

void wrap_user_memory(const Call& call, drm_amdgpu_gem_userptr& request) {
  constexpr std::uint32_t kFlags = AMDGPU_GEM_USERPTR_READONLY | AMDGPU_GEM_USERPTR_ANONONLY |
                                   AMDGPU_GEM_USERPTR_VALIDATE | AMDGPU_GEM_USERPTR_REGISTER;
  require(is_page_aligned(request.addr | request.size) && request.size != 0 &&
          (request.flags & ~kFlags) == 0);
  require((request.flags & (AMDGPU_GEM_USERPTR_READONLY | AMDGPU_GEM_USERPTR_REGISTER)) != 0, EACCES);
  const bool is_validated = (request.flags & AMDGPU_GEM_USERPTR_VALIDATE) != 0;
  require(request.addr != 0 && (!is_validated || is_mapped_by_program(request.addr, request.size)), EFAULT);
  auto buffer = std::make_shared<Buffer>(
      drm_amdgpu_gem_create_in{.bo_size = request.size, .domains = AMDGPU_GEM_DOMAIN_GTT}, request.addr);
  buffer->is_read_only = (request.flags & AMDGPU_GEM_USERPTR_READONLY) != 0;
  request.handle = call.file->buffers.add(std::move(buffer));
}

void close_buffer(const Call& call, drm_gem_close& request) {
  call.file->buffers.remove(request.handle, EINVAL);
  call.file->vm.clear_buffer(request.handle);
}

void get_map_offset(const Call& call, drm_amdgpu_gem_mmap& request) {
  const std::uint32_t handle = request.in.handle;
  request.out = {};
  require(may_map(*call.file->buffers.at(handle, ENOENT)), EPERM);
  request.out.addr_ptr = std::uint64_t{handle} << kOffsetShift;
}

void* map_buffer(const File& file, const MapRequest& request) {
  const auto handle = static_cast<std::uint32_t>(request.offset >> kOffsetShift);
  require(request.offset == std::uint64_t{handle} << kOffsetShift);
  const std::shared_ptr<Buffer> buffer = file.buffers.at(handle, EINVAL);
  require(may_map(*buffer), EPERM);
  return buffer->map(request);
}

void change_mapping(const Call& call, uapi::GemVa& request) {
  check_address(request);
  const std::shared_ptr<SyncObject> timeline =
      request.vm_timeline_syncobj_out == 0
          ? nullptr
          : call.file->sync_objects.at(request.vm_timeline_syncobj_out, ENOENT);
  Fences inputs;
  for (const std::uint32_t handle :
       copy_in<std::uint32_t>(request.input_fence_syncobj_handles, request.num_syncobj_handles))
    inputs.push_back(find_fence(call, handle));
  call.wait(Clock::time_point::max(), inputs);
  apply_mapping(*call.file, request);
  if (!timeline) return;
  timeline->put(request.vm_timeline_point, Fence::signalled());
  Scheduler::get().wake_waiters();
}

void wait_for_buffer(const Call& call, drm_amdgpu_gem_wait_idle& request) {
  const std::shared_ptr<Buffer> buffer = call.file->buffers.at(request.in.handle, ENOENT);
  Fences fences = buffer->pending(true);
  for (const ScheduledJob& job : Scheduler::get().jobs()) {
    if (job.file == call.file && buffer->has_flag(AMDGPU_GEM_CREATE_VM_ALWAYS_VALID))
      fences.push_back(job.fence);
  }
  const bool is_idle = call.wait(amdgpu_deadline(request.in.timeout), fences);
  request.in = {};
  request.out.status = is_idle ? 0 : 1;
}

void access_metadata(const Call& call, drm_amdgpu_gem_metadata& request) {
  const std::shared_ptr<Buffer> buffer = call.file->buffers.at(request.handle, ENOENT);
  if (request.op == AMDGPU_GEM_METADATA_OP_GET_METADATA) request.data = buffer->description().metadata;
  if (request.op != AMDGPU_GEM_METADATA_OP_SET_METADATA) return;
  require(request.data.data_size_bytes <= sizeof request.data.data);
  buffer->describe_as({buffer->created(), request.data});
}

void operate_on_buffer(const Call& call, drm_amdgpu_gem_op& request) {
  const std::shared_ptr<Buffer> buffer = call.file->buffers.at(request.handle, ENOENT);
  Buffer::Description description = buffer->description();
  if (request.op == AMDGPU_GEM_OP_GET_GEM_CREATE_INFO)
    return copy_out<drm_amdgpu_gem_create_in>(request.value, {&description.created, 1});
  require(request.op == AMDGPU_GEM_OP_SET_PLACEMENT);
  require(buffer->user_memory() == 0, EPERM);
  description.created.domains = request.value & kMemoryDomains;
  buffer->describe_as(description);
}

void export_buffer(const Call& call, drm_prime_handle& request) {
  require((request.flags & ~std::uint32_t{DRM_CLOEXEC | DRM_RDWR}) == 0);
  request.fd =
      call.file->buffers.at(request.handle, ENOENT)->export_descriptor((request.flags & DRM_CLOEXEC) != 0);
}

void import_buffer(const Call& call, drm_prime_handle& request) {
  request.handle = handle_in(*call.file, Buffer::import_descriptor(request.fd));
}

void name_buffer(const Call& call, drm_gem_flink& request) {
  static constinit std::uint32_t names_given = 0;
  const std::shared_ptr<Buffer> buffer = call.file->buffers.at(request.handle, ENOENT);
  std::erase_if(named_buffers(), [](const auto& each) { return each.second.expired(); });
  if (buffer->global_name == 0) named_buffers()[buffer->global_name = ++names_given] = buffer;
  request.name = buffer->global_name;
}

void open_named_buffer(const Call& call, drm_gem_open& request) {
  const auto found = named_buffers().find(request.name);
  const std::shared_ptr<Buffer> buffer = found == named_buffers().end() ? nullptr : found->second.lock();
  require(buffer != nullptr, ENOENT);
  request.handle = call.file->buffers.add(buffer);
  request.size = buffer->size();
}

void sync_dma_buf(const Call& call, dma_buf_sync& request) {
  require((request.flags & ~std::uint64_t{DMA_BUF_SYNC_VALID_FLAGS_MASK}) == 0);
  const Fences fences = Buffer::import_descriptor(call.descriptor)->pending(is_for_writing(request.flags));
  if ((request.flags & DMA_BUF_SYNC_END) == 0) call.wait(Clock::time_point::max(), fences);
}

void export_dma_buf_fences(const Call& call, dma_buf_export_sync_file& request) {
  require((request.flags & ~std::uint32_t{DMA_BUF_SYNC_RW}) == 0);
  request.fd = export_sync_file(
      Fence::all_of(Buffer::import_descriptor(call.descriptor)->pending(is_for_writing(request.flags))));
}

void import_dma_buf_fence(const Call& call, dma_buf_import_sync_file& request) {
  require((request.flags & ~std::uint32_t{DMA_BUF_SYNC_RW}) == 0);
  Buffer::import_descriptor(call.descriptor)
      ->add_use({import_sync_file(request.fd, EINVAL), nullptr, is_for_writing(request.flags)});
}

}  // namespace pm4::virtual_gpu
