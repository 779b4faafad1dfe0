#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace pm4 {

/// The bytes of a file, mapped, so that they cost no heap. Copies share them. They start on a page boundary.
struct FileBytes {
  std::string name;  ///< For messages.
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

/// Maps a file, or standard input for "-". A pipe is spooled to a temporary file first. Throws Error.
FileBytes map_file(const std::string& path);

/// Collects bytes in an unnamed temporary file, for input that can be read only once.
class Spool {
 public:
  Spool();
  void append(std::string_view bytes);
  FileBytes map(std::string name) const;

 private:
  std::shared_ptr<std::FILE> file_;
};

/// Writes a file, or standard output for "-". An existing file is replaced only once the new one is whole.
/// Throws Error.
void write_file(const std::string& path, std::string_view bytes);

/// Writes all of `bytes` to a descriptor. On failure, returns false with errno set.
bool write_all(int descriptor, std::string_view bytes);

/// Throws Error with "`what`: " and the text of errno.
[[noreturn]] void throw_system_error(const std::string& what);

}  // namespace pm4
