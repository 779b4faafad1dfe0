#include "capture/preload/connection.hpp"

#include <gnu/libc-version.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <charconv>
#include <cstring>

#include "capture/preload/handover.hpp"
#include "capture/preload/held_file.hpp"
#include "capture/preload/libc.hpp"

namespace pm4::preload {
namespace {

constinit Connection this_process;
constinit std::atomic<const Connection*> connected = nullptr;

bool parse_block(std::string_view text, HeldFile& block) {
  const auto take = [&](auto& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    if (error != std::errc{} || !text.starts_with(':')) return false;
    text.remove_prefix(1);
    return true;
  };
  if (!take(block.descriptor) || !take(block.identity.device) || !take(block.identity.inode)) return false;
  block.mode = O_RDWR;
  block.path.set(text);
  return true;
}

CaptureControl* map_block(const HeldFile& block) {
  const bool is_inherited = hold_on(block);
  const FileDescriptor opened = is_inherited ? FileDescriptor{} : open_again(block);
  const int descriptor = is_inherited ? block.descriptor : *opened;
  if (lseek(descriptor, 0, SEEK_END) != sizeof(CaptureControl)) return nullptr;
  void* const memory =
      mmap(nullptr, sizeof(CaptureControl), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<CaptureControl*>(memory);
}

void connect_to_run() {
  const char* const text = find_variable(environ, CaptureControl::kVariable);
  if (text == nullptr || !parse_block(text, this_process.block)) return;
  this_process.control = map_block(this_process.block);
  if (this_process.control == nullptr) return;
  this_process.control->saw_process = true;
  // This may be the last process to see them, if it is about to set up a sandbox.
  for (const HeldFile& library : this_process.control->libraries) hold_on(library);
  hold_on(this_process.control->shim);
  if (Dl_info libc{}; dladdr(gnu_get_libc_version(), &libc) != 0) this_process.libc_path = libc.dli_fname;
  this_process.libc = FileIdentity::of(this_process.libc_path);
  connected = &this_process;
}

/// Connects before the program can clear its environment, close descriptors or give up its rights.
[[gnu::constructor]] void connect_before_main() {
  const int error = errno;
  next::find_all();
  if (const Connection* const connection = Connection::make()) hide_additions(*connection->control);
  errno = error;
}

}  // namespace

const Connection* Connection::make() {
  [[maybe_unused]] static const bool has_tried = [] {
    const int error = errno;
    connect_to_run();
    errno = error;
    return true;
  }();
  return connected;
}

const Connection* Connection::get() { return connected; }

const char* value_in(const char* entry, std::string_view name) {
  const bool matches = std::strncmp(entry, name.data(), name.size()) == 0 && entry[name.size()] == '=';
  return matches ? entry + name.size() + 1 : nullptr;
}

const char* find_variable(char* const* environment, std::string_view name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (const char* const value = value_in(*environment, name)) return value;
  }
  return nullptr;
}

bool makes_sense(std::string_view value) {
  if (!value.starts_with('/')) return true;
  SharedText first;
  first.set(value.substr(0, value.find(':')));
  const int error = errno;
  const bool is_there = FileIdentity::of(first.c_str()).has_value();
  errno = error;
  return is_there;
}

}  // namespace pm4::preload
