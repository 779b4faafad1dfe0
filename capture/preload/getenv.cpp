// The Vulkan loader reads its variables anew for each instance, by when a script, a sandbox or the program
// itself may have changed them. So the layer is added to them as they are read, and likewise for OpenCL.

#include <sys/auxv.h>

#include <array>
#include <new>
#include <string>
#include <string_view>

#include "capture/preload/connection.hpp"
#include "capture/preload/libc.hpp"
#include "support/file.hpp"

namespace pm4::preload {
namespace {

/// What getenv() has returned has to stay valid. A list that only grows needs no lock for fork() to mind.
struct KeptText {
  std::string text;
  pid_t folder_of = 0;  ///< If not 0, it is a folder that this process made for the manifest.
  KeptText* earlier = nullptr;
};
constinit std::atomic<KeptText*> kept_texts = nullptr;

char* keep_text(const std::string& text, pid_t folder_of = 0) {
  for (KeptText* kept = kept_texts; kept != nullptr; kept = kept->earlier) {
    if (kept->text == text) return kept->text.data();
  }
  auto* const kept = new KeptText{text, folder_of, kept_texts};
  while (!kept_texts.compare_exchange_weak(kept->earlier, kept)) {
  }
  return kept->text.data();
}

std::string manifest_in(const std::string& folder) { return folder + '/' + CaptureControl::kManifestName; }

[[gnu::destructor]] void remove_manifests() {
  for (const KeptText* kept = kept_texts; kept != nullptr; kept = kept->earlier) {
    if (kept->folder_of != getpid()) continue;
    unlink(manifest_in(kept->text).c_str());
    rmdir(kept->text.c_str());
  }
}

/// A folder with the layer's manifest, or null. A sandbox that hides the run's folder gets one of its own.
const char* manifest_folder(const CaptureControl& control) {
  const auto has_manifest = [](const std::string& folder) {
    return access(manifest_in(folder).c_str(), R_OK) == 0;
  };
  const char* const shared = control.folder.c_str();
  if (FileIdentity::of(shared) == control.folder_identity && has_manifest(shared)) return shared;
  for (const KeptText* kept = kept_texts; kept != nullptr; kept = kept->earlier) {
    if (kept->folder_of != 0 && has_manifest(kept->text)) return kept->text.c_str();
  }
  for (const char* const place :
       std::array<const char*, 5>{"/dev/shm", "/tmp", next::getenv("XDG_RUNTIME_DIR"), "/var/tmp", "/"}) {
    if (place == nullptr) continue;
    std::string folder = std::string{place} + "/pm4-layer-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) continue;
    const char* const kept = keep_text(folder, getpid());
    const FileDescriptor file{
        open(manifest_in(folder).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    if (file && write_all(*file, control.manifest.c_str())) return kept;
    unlink(manifest_in(folder).c_str());
  }
  return nullptr;
}

/// Ours goes nearest to the driver, so that the calls of other layers are seen too.
char* list_with(char* list, const char* item, char separator, bool goes_first = false) {
  if (item == nullptr) return list;
  if (list == nullptr || *list == '\0') return keep_text(item);
  const std::string ended = std::string{list} + separator;
  const bool has_it =
      (separator + ended).find(separator + std::string{item} + separator) != std::string::npos;
  if (has_it) return list;
  return keep_text(goes_first ? std::string{item} + separator + list : ended + item);
}

char* with_opencl_layer(char* value) {
  const Connection* const connection = Connection::make();
  if (connection == nullptr || *connection->control->manifest.c_str() == '\0') return value;
  try {
    // The soname finds this library, wherever it lies.
    return list_with(value, "libpm4_capture.so", ':', true);
  } catch (const std::bad_alloc&) {
    return value;
  }
}

char* with_layer(std::string_view name, char* value) {
  // Only this one overrides VK_LOADER_LAYERS_DISABLE in every version of the loader.
  const bool is_filter =
      name == "VK_LOADER_LAYERS_ENABLE" && next::getenv("VK_LOADER_LAYERS_DISABLE") != nullptr;
  const bool is_layers = is_filter || name == "VK_INSTANCE_LAYERS";
  // VK_LAYER_PATH replaces the loader's other places, so it is not set for our sake.
  const bool is_path = name == "VK_ADD_LAYER_PATH" || (name == "VK_LAYER_PATH" && value != nullptr);
  const Connection* const connection = is_layers || is_path ? Connection::make() : nullptr;
  if (connection == nullptr || *connection->control->manifest.c_str() == '\0') return value;
  connection->control->saw_loader = true;
  const int error = errno;
  try {
    value = list_with(value, is_layers ? CaptureControl::kLayerName : manifest_folder(*connection->control),
                      is_filter ? ',' : ':');
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the program runs without the layer.
  }
  errno = error;
  return value;
}

char* amend_variable(const char* name, char* value) {
  value = std::string_view{name} == "OPENCL_LAYERS" ? with_opencl_layer(value) : with_layer(name, value);
  const Connection* const connection = Connection::get();
  if (value != nullptr || connection == nullptr) return value;
  for (const SharedText& entry : connection->control->variables) {
    if (const char* const ours = value_in(entry.c_str(), name))
      return makes_sense(ours) ? const_cast<char*>(ours) : nullptr;
  }
  return nullptr;
}

}  // namespace
}  // namespace pm4::preload

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones.
extern "C" {

char* getenv(const char* name) noexcept {
  return pm4::preload::amend_variable(name, pm4::preload::next::getenv(name));
}

char* secure_getenv(const char* name) noexcept {
  char* const value = pm4::preload::next::secure_getenv(name);
  return getauxval(AT_SECURE) != 0 ? value : pm4::preload::amend_variable(name, value);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
