#include "capture/launch/virtual_device.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <vector>

#include <pm4/chips.hpp>
#include <pm4/error.hpp>

#include "support/file.hpp"
#include "support/suggest.hpp"
#include "support/text.hpp"

namespace pm4::launch {
namespace {

constexpr std::string_view kShim = "libamdgpu_noop_drm_shim.so";

std::string find_shim() {
  if (const char* const chosen = std::getenv("PM4_DRM_SHIM"); chosen != nullptr && *chosen != '\0') {
    if (exists(chosen)) return std::filesystem::absolute(chosen);
    throw Error{std::string{"PM4_DRM_SHIM names "} + chosen + ", which does not exist"};
  }
  const std::string name{kShim};
  std::vector<std::string> paths = find_files("/usr/lib/*-linux-gnu/" + name);
  for (const char* folder : {"/usr/lib64/", "/usr/lib/", "/usr/local/lib/"}) paths.push_back(folder + name);
  // Where scripts/setup unpacks it, and where an installation then has it.
  for (const char* folder : {"../drivers/", "../lib/pm4/"}) paths.push_back(beside_program(folder + name));
  for (const std::string& path : paths) {
    if (exists(path)) return path;
  }
  throw Error{
      "--virtual needs Mesa's " + name +
      ", which was not found. Do one of these:\n"
      "  sudo apt install mesa-drm-shim (on Debian 12, first add bookworm-backports to apt's sources)\n"
      "  run scripts/setup in pm4's source tree, and install pm4 again if this one is installed\n"
      "  set PM4_DRM_SHIM to the library's path"};
}

/// Mesa 26 exports its table. Each row starts with a name, and the size of a row changes with the version.
std::vector<std::string> exported_chips(const std::string& shim) {
  // By descriptor, since dlopen() would expand a $LIB or $ORIGIN in the path.
  const std::unique_ptr<FILE, int (*)(FILE*)> file{std::fopen(shim.c_str(), "re"), std::fclose};
  if (!file) throw Error{shim + " cannot be read"};
  const std::string path = "/proc/self/fd/" + std::to_string(fileno(file.get()));
  const std::unique_ptr<void, int (*)(void*)> library{dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL), dlclose};
  if (!library) throw Error{shim + " cannot be loaded: " + dlerror()};
  const auto* rows = static_cast<const char*>(dlsym(library.get(), "amdgpu_devices"));
  const auto* count = static_cast<const std::size_t*>(dlsym(library.get(), "num_amdgpu_devices"));
  Dl_info info{};
  void* symbol = nullptr;
  if (rows == nullptr || count == nullptr || dladdr1(rows, &info, &symbol, RTLD_DL_SYMENT) == 0) return {};
  const std::size_t table_size = static_cast<const ElfW(Sym)*>(symbol)->st_size;
  std::vector<std::string> names;
  names.reserve(*count);
  for (std::size_t i = 0; i < *count; ++i)
    names.emplace_back(*reinterpret_cast<const char* const*>(rows + i * (table_size / *count)));
  return names;
}

/// Earlier shims hide the table, but each chip that they have is in ours, and they name no other.
std::vector<std::string> chips_in_text(const std::string& shim) {
  const FileBytes file = map_file(shim);
  std::vector<std::string> names;
  for (const Chip& chip : chips()) {
    for (const std::string& name : {std::string{chip.name}, std::string{chip.llvm_name}}) {
      const bool is_there = file.bytes.find('\0' + name + '\0') != std::string_view::npos;
      if (is_there && std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

/// Oldest first, so that the first of a generation stands for it. The shim aborts on any other.
std::vector<std::string> chips_of(const std::string& shim) {
  std::vector<std::string> names = exported_chips(shim);
  if (names.empty()) names = chips_in_text(shim);
  if (names.empty()) throw Error{shim + " has no chips, so it is not Mesa's " + std::string{kShim}};
  std::ranges::stable_sort(names, {}, [](const std::string& name) {
    const std::optional<Gpu> gpu = find_gpu(name);
    return gpu && gpu->chip != nullptr ? gpu->chip - chips().data() : std::ssize(chips());
  });
  return names;
}

std::string_view choose_chip(std::string_view wanted, const std::vector<std::string_view>& names) {
  for (const std::string_view name : names) {
    if (equal_ignoring_case(name, wanted)) return name;
  }
  const std::optional<Gpu> gpu = find_gpu(wanted);
  for (const std::string_view name : names) {
    const std::optional<Gpu> offered = find_gpu(name);
    if (!gpu || !offered) continue;
    if (offered->chip != nullptr && equal_ignoring_case(offered->chip->llvm_name, wanted)) return name;
    const bool names_generation = equal_ignoring_case(name_of(offered->generation), wanted);
    if (names_generation || (gpu->chip != nullptr && gpu == offered)) return name;
  }
  throw Error{"the virtual device cannot be '" + std::string{wanted} + "'" +
              (gpu ? "" : did_you_mean(wanted, names)) + "\nIt can be " + join_words(names, "or") + "."};
}

/// Hides the other Vulkan drivers, or the program might choose lavapipe. A driver that the user named stays.
void choose_radv(Environment& environment) {
  if (!environment.get("VK_ICD_FILENAMES").empty() || !environment.get("VK_DRIVER_FILES").empty()) return;
  for (const std::string folder : {"/etc", "/usr/local/share", "/usr/share"}) {
    for (const std::string& manifest : find_files(folder + "/vulkan/icd.d/radeon_icd*.json")) {
      environment.append("VK_ICD_FILENAMES", manifest);
    }
  }
}

/// The shim keeps GPU memory in a sparse file of 4 GiB, and a lower limit would kill the program.
void check_file_size_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < rlim_t{4} << 30) {
    throw Error{
        "the virtual device cannot run under a file size limit below 4 GiB; raise it with 'ulimit -f'"};
  }
}

}  // namespace

std::span<const std::string> virtual_chips() {
  static const std::vector<std::string> kNames = [] {
    try {
      return chips_of(find_shim());
    } catch (const Error&) {
      return std::vector<std::string>{};
    }
  }();
  return kNames;
}

std::string use_virtual_device(std::string_view chip, Environment& environment) {
  check_file_size_limit();
  std::string shim = find_shim();
  const std::vector<std::string> names = chips_of(shim);
  environment.set("AMDGPU_GPU_ID", std::string{choose_chip(chip, {names.begin(), names.end()})});
  choose_radv(environment);
  // No display server can take a buffer of the virtual device, so images are presented by copying.
  environment.set_default("MESA_VK_WSI_DEBUG", "sw,linear");
  environment.set_default("LIBGL_KOPPER_DRI2", "1");
  return shim;
}

}  // namespace pm4::launch
