// What the driver and the chip are.

#include <algorithm>
#include <string_view>

#include "capture/virtual/handlers.hpp"
#include "capture/virtual/identity.hpp"
#include "capture/virtual/protocol.hpp"

namespace pm4::virtual_gpu {
namespace {

void copy_text(std::string_view text, char* to, __kernel_size_t& size) {
  if (to != nullptr) copy_out<char>(reinterpret_cast<std::uint64_t>(to), text.substr(0, size));
  size = text.size();
}

template <class T>
void answer(const drm_amdgpu_info& query, const T& value) {
  require(try_copy_out(query.return_pointer, &value, std::min<std::size_t>(sizeof value, query.return_size)),
          EFAULT);
}

drm_amdgpu_memory_info memory_now(const Identity& identity) {
  drm_amdgpu_memory_info memory = identity.memory;
  memory.vram.heap_usage = Buffer::usage(AMDGPU_GEM_DOMAIN_VRAM);
  memory.cpu_accessible_vram.heap_usage =
      Buffer::usage(AMDGPU_GEM_DOMAIN_VRAM, AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED);
  memory.gtt.heap_usage = Buffer::usage(AMDGPU_GEM_DOMAIN_GTT);
  // What does not fit would have been evicted.
  for (drm_amdgpu_heap_info* heap : {&memory.vram, &memory.cpu_accessible_vram, &memory.gtt})
    heap->heap_usage = std::min(heap->heap_usage, heap->usable_heap_size);
  return memory;
}

void answer_registers(const drm_amdgpu_info& query, const Identity& identity) {
  std::array<std::uint32_t, 128> values{};
  const std::uint32_t count = query.read_mmr_reg.count;
  require(count <= values.size());
  identity.ask(query, values.data(), sizeof values);
  copy_out<std::uint32_t>(query.return_pointer,
                          std::span{values}.first(std::min(count, query.return_size / 4)));
}

void answer_firmware(const drm_amdgpu_info& query, const Identity& identity) {
  constexpr std::uint32_t kLastFirmware = 0x1c;
  const std::uint32_t type = query.query_fw.fw_type;
  require(query.query_fw.ip_instance == 0 && type != 0 && type <= kLastFirmware);
  require(type != AMDGPU_INFO_FW_SDMA || query.query_fw.index < identity.sdma_instances);
  require(type != AMDGPU_INFO_FW_GFX_MEC || query.query_fw.index < 2);
  drm_amdgpu_info_firmware firmware{};
  identity.ask(query, &firmware, sizeof firmware);
  answer(query, firmware);
}

/// The sizes and alignments are those of gfx_v11_0.c and sdma_v6_0.c.
void answer_user_queue_areas(const drm_amdgpu_info& query, const Identity& identity) {
  using Areas = std::array<std::uint32_t, 4>;
  require(identity.has_user_queues());
  switch (query.query_hw_ip.type) {
    case AMDGPU_HW_IP_GFX: return answer(query, Areas{73728, 256, 484, 256});
    case AMDGPU_HW_IP_COMPUTE: return answer(query, Areas{2048, 256});
    case AMDGPU_HW_IP_DMA: return answer(query, Areas{32, 4});
    default: refuse(EINVAL);
  }
}

}  // namespace

void get_version(const Call&, drm_version& version) {
  const drm_version& shims = Identity::get()->version;
  version.version_major = shims.version_major;
  version.version_minor = shims.version_minor;
  version.version_patchlevel = shims.version_patchlevel;
  copy_text("amdgpu", version.name, version.name_len);
  copy_text("20150101", version.date, version.date_len);
  copy_text(kDescription, version.desc, version.desc_len);
}

void get_unique(const Call&, drm_unique& unique) { unique.unique_len = 0; }

void get_magic(const Call&, drm_auth& auth) { auth.magic = 1; }

void get_client(const Call&, drm_client& client) {
  require(client.idx == 0);
  client = {.auth = 1, .pid = static_cast<unsigned long>(getpid()), .uid = 65534};
}

void get_capability(const Call&, drm_get_cap& request) {
  switch (request.capability) {
    case DRM_CAP_PRIME: request.value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT; break;
    case DRM_CAP_TIMESTAMP_MONOTONIC:
    case DRM_CAP_SYNCOBJ:
    case DRM_CAP_SYNCOBJ_TIMELINE: request.value = 1; break;
    default: request.value = 0; refuse(EOPNOTSUPP);  // The others are of a driver with a display.
  }
}

void query_info(const Call& call, drm_amdgpu_info& query) {
  require(query.return_size != 0 && query.return_pointer != 0);
  const Identity& identity = *Identity::get();
  const drm_amdgpu_memory_info memory = memory_now(identity);
  const std::uint32_t type = query.query_hw_ip.type;
  switch (query.query) {
    case AMDGPU_INFO_ACCEL_WORKING: return answer(query, std::uint32_t{1});
    case AMDGPU_INFO_HW_IP_INFO:
      require(type < identity.engines.size() && query.query_hw_ip.ip_instance == 0);
      return answer(query, identity.engines[type]);
    case AMDGPU_INFO_HW_IP_COUNT:
      require(type <= AMDGPU_HW_IP_DMA);
      return answer(query, type == AMDGPU_HW_IP_DMA ? identity.sdma_instances : 1);
    case AMDGPU_INFO_TIMESTAMP: return answer(query, identity.clock());
    case AMDGPU_INFO_FW_VERSION: return answer_firmware(query, identity);
    case AMDGPU_INFO_NUM_BYTES_MOVED:
    case AMDGPU_INFO_NUM_EVICTIONS:
    case AMDGPU_INFO_NUM_VRAM_CPU_PAGE_FAULTS: return answer(query, std::uint64_t{0});
    case AMDGPU_INFO_VRAM_LOST_COUNTER: return answer(query, std::uint32_t{0});
    case AMDGPU_INFO_VRAM_USAGE: return answer(query, memory.vram.heap_usage);
    case AMDGPU_INFO_VIS_VRAM_USAGE: return answer(query, memory.cpu_accessible_vram.heap_usage);
    case AMDGPU_INFO_GTT_USAGE: return answer(query, memory.gtt.heap_usage);
    case AMDGPU_INFO_GDS_CONFIG:
      return answer(query, drm_amdgpu_info_gds{
                               .compute_partition_size = identity.on_chip_size(AMDGPU_GEM_DOMAIN_GDS),
                               .gds_total_size = identity.on_chip_size(AMDGPU_GEM_DOMAIN_GDS),
                               .gws_per_compute_partition = identity.on_chip_size(AMDGPU_GEM_DOMAIN_GWS),
                               .oa_per_compute_partition = identity.on_chip_size(AMDGPU_GEM_DOMAIN_OA)});
    case AMDGPU_INFO_VRAM_GTT:
      return answer(query, drm_amdgpu_info_vram_gtt{memory.vram.usable_heap_size,
                                                    memory.cpu_accessible_vram.usable_heap_size,
                                                    memory.gtt.usable_heap_size});
    case AMDGPU_INFO_MEMORY: return answer(query, memory);
    case AMDGPU_INFO_READ_MMR_REG: return answer_registers(query, identity);
    case AMDGPU_INFO_DEV_INFO: return answer(query, identity.whole_device);
    case AMDGPU_INFO_VCE_CLOCK_TABLE: return answer(query, drm_amdgpu_info_vce_clock_table{});
    case AMDGPU_INFO_VBIOS:
      if (query.vbios_info.type == AMDGPU_INFO_VBIOS_SIZE) return answer(query, std::uint32_t{0});
      require(query.vbios_info.type == AMDGPU_INFO_VBIOS_INFO);
      return answer(query, drm_amdgpu_info_vbios{});
    case AMDGPU_INFO_NUM_HANDLES: refuse(type == AMDGPU_HW_IP_UVD ? ENODATA : EINVAL);
    case AMDGPU_INFO_SENSOR: refuse(ENOENT);  // As without power management.
    case AMDGPU_INFO_VIDEO_CAPS:
      require(query.video_cap.type <= AMDGPU_INFO_VIDEO_CAPS_ENCODE);
      return answer(query, drm_amdgpu_info_video_caps{});
    case uapi::kInfoMaxIbs: return answer(query, uapi::kMostIbs);
    case uapi::kInfoFault: return answer(query, call.file->last_fault);
    case uapi::kInfoUserQueueAreas: return answer_user_queue_areas(query, identity);
    default: refuse(EINVAL);
  }
}

}  // namespace pm4::virtual_gpu
