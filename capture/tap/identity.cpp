#include "capture/tap/identity.hpp"

#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <dlfcn.h>

#include <array>
#include <cerrno>
#include <string>

#include <pm4/chips.hpp>

#include "capture/tap/system.hpp"
#include "capture/virtual/protocol.hpp"

namespace pm4::tap {
namespace {

struct DriverNames {
  std::array<char, 16> name{};
  std::array<char, 16> description{};
};

DriverNames driver_of(int descriptor) {
  DriverNames names;
  drm_version version{.name_len = names.name.size() - 1,
                      .name = names.name.data(),
                      .desc_len = names.description.size() - 1,
                      .desc = names.description.data()};
  return next_ioctl(descriptor, DRM_IOCTL_VERSION, &version) == 0 ? names : DriverNames{};
}

/// The library is not linked, because a program may bring a newer one than the system's; dlopen() then finds
/// that one already loaded. It shares one handle per GPU, so this only borrows the driver's.
void ask_libdrm(int descriptor, pm4cap::DeviceRecord& record) {
  const std::unique_ptr<void, int (*)(void*)> library{dlopen("libdrm_amdgpu.so.1", RTLD_NOW), dlclose};
  if (!library) return;
#define PM4_FIND(name) reinterpret_cast<decltype(&(name))>(dlsym(library.get(), #name))
  const auto initialize = PM4_FIND(amdgpu_device_initialize);
  const auto deinitialize = PM4_FIND(amdgpu_device_deinitialize);
  const auto query_gpu_info = PM4_FIND(amdgpu_query_gpu_info);
  const auto get_marketing_name = PM4_FIND(amdgpu_get_marketing_name);
#undef PM4_FIND
  if (!initialize || !deinitialize || !query_gpu_info || !get_marketing_name) return;

  std::uint32_t major = 0;
  std::uint32_t minor = 0;
  amdgpu_device_handle device = nullptr;
  if (initialize(descriptor, &major, &minor, &device) != 0) return;
  if (amdgpu_gpu_info info{}; query_gpu_info(device, &info) == 0) {
    record.family = info.family_id;
    record.external_revision = info.chip_external_rev;
    record.device.pci_id = info.asic_id;
  }
  if (const char* const name = get_marketing_name(device)) record.device.name = name;
  deinitialize(device);
}

}  // namespace

bool is_amdgpu(int descriptor) { return std::string_view{driver_of(descriptor).name.data()} == "amdgpu"; }

bool is_bare_shim(int descriptor) {
  return std::string_view{driver_of(descriptor).description.data()} == "shim";
}

pm4cap::DeviceRecord identify(int descriptor) {
  pm4cap::DeviceRecord record;
  ask_libdrm(descriptor, record);
  Device& device = record.device;
  device.is_virtual = is_bare_shim(descriptor) ||
                      std::string_view{driver_of(descriptor).description.data()} == virtual_gpu::kDescription;
  device.process = program_invocation_short_name;
  std::optional<Gpu> gpu = find_gpu_by_family(record.family, record.external_revision);
  if (!gpu && device.pci_id) gpu = find_gpu_by_pci_id(*device.pci_id);
  // A chip that is newer than our table is walked as the newest that we know.
  device.gpu = gpu.value_or(static_cast<Generation>(kGenerationCount - 1));
  device.gpu_origin = gpu ? Origin::Input : Origin::Unknown;
  return record;
}

}  // namespace pm4::tap
