#include "device.hpp"

#include <amdgpu_drm.h>
#include <fcntl.h>
#include <unistd.h>
#include <xf86drm.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <string>

#include <pm4/chips.hpp>

namespace {

void check(int result, const char* call) {
  if (result != 0) throw std::runtime_error{std::string{call} + ": " + std::strerror(-result)};
}

template <class Data>
drm_amdgpu_cs_chunk chunk(std::uint32_t id, const Data& data) {
  return {id, sizeof data / 4, reinterpret_cast<std::uintptr_t>(&data)};
}

int open_render_node() {
  constexpr std::uint16_t kAmd = 0x1002;
  std::array<drmDevicePtr, 16> devices{};
  const int count = std::max(drmGetDevices2(0, devices.data(), devices.size()), 0);
  int descriptor = -1;
  for (const drmDevice* each : std::span{devices}.first(static_cast<std::size_t>(count))) {
    const bool is_amd = each->bustype == DRM_BUS_PCI && each->deviceinfo.pci->vendor_id == kAmd;
    if (descriptor < 0 && is_amd && (each->available_nodes & 1 << DRM_NODE_RENDER) != 0) {
      descriptor = open(each->nodes[DRM_NODE_RENDER], O_RDWR | O_CLOEXEC);
    }
  }
  drmFreeDevices(devices.data(), count);
  if (descriptor < 0)
    throw std::runtime_error{"no AMD GPU can be opened; try it under 'pm4 capture --virtual navi21 --'"};
  return descriptor;
}

}  // namespace

Device::Device() {
  const int descriptor = open_render_node();
  std::uint32_t major = 0;
  std::uint32_t minor = 0;
  const int result = amdgpu_device_initialize(descriptor, &major, &minor, &device_);
  close(descriptor);
  check(result, "amdgpu_device_initialize");
  check(amdgpu_cs_ctx_create(device_, &context_), "amdgpu_cs_ctx_create");
}

Device::~Device() {
  for (const Buffer& buffer : buffers_) {
    if (buffer.handle != nullptr) amdgpu_bo_free(buffer.handle);
    if (buffer.range != nullptr) amdgpu_va_range_free(buffer.range);
  }
  amdgpu_cs_ctx_free(context_);
  amdgpu_device_deinitialize(device_);
}

pm4::Gpu Device::gpu() const {
  amdgpu_gpu_info info{};
  check(amdgpu_query_gpu_info(device_, &info), "amdgpu_query_gpu_info");
  const std::optional<pm4::Gpu> found = pm4::find_gpu_by_family(info.family_id, info.chip_external_rev);
  if (!found) throw std::runtime_error{"pm4 does not know GPU family " + std::to_string(info.family_id)};
  return *found;
}

pm4::IbMemory Device::allocate(pm4::Dwords at_least) {
  constexpr std::uint64_t kPage = 4096;
  constexpr std::uint64_t kAlignment = 65536;
  const std::uint64_t size = (to_bytes(at_least).count + kPage - 1) / kPage * kPage;
  amdgpu_bo_alloc_request request{
      .alloc_size = size, .phys_alignment = kPage, .preferred_heap = AMDGPU_GEM_DOMAIN_GTT};
  Buffer& buffer = buffers_.emplace_back();
  std::uint64_t va = 0;
  void* mapping = nullptr;
  check(amdgpu_bo_alloc(device_, &request, &buffer.handle), "amdgpu_bo_alloc");
  check(
      amdgpu_va_range_alloc(device_, amdgpu_gpu_va_range_general, size, kAlignment, 0, &va, &buffer.range, 0),
      "amdgpu_va_range_alloc");
  check(amdgpu_bo_va_op(buffer.handle, 0, size, va, 0, AMDGPU_VA_OP_MAP), "amdgpu_bo_va_op");
  check(amdgpu_bo_cpu_map(buffer.handle, &mapping), "amdgpu_bo_cpu_map");
  std::memset(mapping, 0, size);
  return {{static_cast<std::uint32_t*>(mapping), size / 4}, pm4::Address{va}};
}

pm4::Address Device::upload(std::span<const std::uint32_t> dwords) {
  const pm4::IbMemory memory = allocate(pm4::Dwords{dwords.size()});
  std::ranges::copy(dwords, memory.dwords.begin());
  return memory.address;
}

void Device::run(pm4::IbRange ib, pm4::Queue queue) {
  std::vector<drm_amdgpu_bo_list_entry> entries;
  for (const Buffer& buffer : buffers_) {
    check(amdgpu_bo_export(buffer.handle, amdgpu_bo_handle_type_kms, &entries.emplace_back().bo_handle),
          "amdgpu_bo_export");
  }
  const drm_amdgpu_bo_list_in list{.operation = ~0U,
                                   .list_handle = ~0U,
                                   .bo_number = static_cast<std::uint32_t>(entries.size()),
                                   .bo_info_size = sizeof entries[0],
                                   .bo_info_ptr = reinterpret_cast<std::uintptr_t>(entries.data())};
  const std::uint32_t engine = queue == pm4::Queue::Gfx ? AMDGPU_HW_IP_GFX : AMDGPU_HW_IP_COMPUTE;
  const drm_amdgpu_cs_chunk_ib job{.va_start = ib.address.sign_extended(),
                                   .ib_bytes = static_cast<std::uint32_t>(to_bytes(ib.size).count),
                                   .ip_type = engine};
  drm_amdgpu_cs_chunk_sem done{};
  check(amdgpu_cs_create_syncobj2(device_, 0, &done.handle), "amdgpu_cs_create_syncobj2");
  std::array chunks{chunk(AMDGPU_CHUNK_ID_BO_HANDLES, list), chunk(AMDGPU_CHUNK_ID_IB, job),
                    chunk(AMDGPU_CHUNK_ID_SYNCOBJ_OUT, done)};
  check(amdgpu_cs_submit_raw2(device_, context_, 0, chunks.size(), chunks.data(), nullptr),
        "amdgpu_cs_submit_raw2");
  // If the GPU hangs, the kernel signals this when it gives up on the job.
  check(amdgpu_cs_syncobj_wait(device_, &done.handle, 1, INT64_MAX, 0, nullptr), "amdgpu_cs_syncobj_wait");
  amdgpu_cs_destroy_syncobj(device_, done.handle);
}
