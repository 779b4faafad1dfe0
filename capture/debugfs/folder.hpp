#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "capture/debugfs/kernel_file.hpp"

namespace pm4::debugfs {

/// A card's folder in debugfs, and the allow-list of its files. Merely reading some of the others resets the
/// GPU or evicts its memory, so nothing else in pm4 may open a file there.
class Folder {
 public:
  enum class File : std::uint8_t { Name, GcaConfig, FenceInfo, Registers, Vram, Iomem, GfxOffStatus, GfxOff };

  explicit Folder(std::string path) : path_(std::move(path)) {}

  /// Opens GfxOff for writing, and all others read-only. Throws FileError.
  KernelFile open(File file) const;
  /// Takes one of rings(). Throws FileError.
  KernelFile open_ring(std::string_view ring) const;

  /// The names of the rings that speak PM4. Throws FileError.
  std::vector<std::string> rings() const;
  /// Whether it is the folder of an amdgpu card. Nothing is opened to tell.
  bool is_amdgpu() const;
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace pm4::debugfs
