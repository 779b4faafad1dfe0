#include "trace/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include <pm4/error.hpp>

namespace pm4 {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open_file(const std::string& path, const char* mode) {
  return {std::fopen(path.c_str(), mode), std::fclose};
}

/// The mapping has no owner if the descriptor cannot be mapped, as with a pipe or a debugfs file.
FileBytes try_to_map(int descriptor, std::string name) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return {std::move(name)};
  const auto size = static_cast<std::size_t>(status.st_size);
  void* const data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (data == MAP_FAILED) return {std::move(name)};
  return {std::move(name), {static_cast<const char*>(data), size}, {data, [size](void* at) {
                                                                      munmap(at, size);
                                                                    }}};
}

}  // namespace

void throw_system_error(const std::string& what) {
  const int error = errno;
  throw Error{what + ": " + std::generic_category().message(error)};
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

Spool::Spool() {
  std::FILE* const file = std::tmpfile();
  if (file == nullptr) throw_system_error("cannot make a temporary file");
  file_.reset(file, std::fclose);
}

void Spool::append(std::string_view bytes) {
  if (!write_all(fileno(file_.get()), bytes)) throw_system_error("cannot write a temporary file");
}

FileBytes Spool::map(std::string name) const {
  FileBytes mapped = try_to_map(fileno(file_.get()), std::move(name));
  if (!mapped.owner && lseek(fileno(file_.get()), 0, SEEK_CUR) != 0)
    throw_system_error("cannot map " + mapped.name);
  return mapped;
}

FileBytes map_file(const std::string& path) {
  const bool is_stdin = path == "-";
  const File file = is_stdin ? File{stdin, [](std::FILE*) { return 0; }} : open_file(path, "re");
  if (!file) throw_system_error("cannot open " + path);
  const int descriptor = fileno(file.get());
  FileBytes mapped = try_to_map(descriptor, is_stdin ? "standard input" : path);
  if (mapped.owner) return mapped;

  Spool spool;
  std::array<char, 1 << 16> buffer;
  while (const ssize_t size = read(descriptor, buffer.data(), buffer.size())) {
    if (size < 0 && errno != EINTR) throw_system_error("cannot read " + mapped.name);
    if (size > 0) spool.append({buffer.data(), static_cast<std::size_t>(size)});
  }
  return spool.map(mapped.name);
}

void write_file(const std::string& path, std::string_view bytes) {
  const std::string failure = "cannot write " + (path == "-" ? "standard output" : path);
  if (path == "-") {
    if (!write_all(STDOUT_FILENO, bytes)) throw_system_error(failure);
    return;
  }
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    // Renaming would replace the device or the pipe itself.
    const File file = open_file(path, "we");
    if (!file || !write_all(fileno(file.get()), bytes)) throw_system_error(failure);
    return;
  }

  const std::unique_ptr<char, void (*)(void*)> resolved{realpath(path.c_str(), nullptr), std::free};
  const std::string target = resolved ? resolved.get() : path;
  const std::string draft = target + ".part" + std::to_string(getpid());
  const File file = open_file(draft, "wxe");
  if (!file) throw_system_error(failure);
  if (exists) fchmod(fileno(file.get()), status.st_mode & 0777);
  if (!write_all(fileno(file.get()), bytes) || std::rename(draft.c_str(), target.c_str()) != 0) {
    const int error = errno;
    unlink(draft.c_str());
    errno = error;
    throw_system_error(failure);
  }
}

}  // namespace pm4
