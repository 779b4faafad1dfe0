#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pm4::fuzz {

/// A new folder, which goes with all that is in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }
  /// Writes into a file of the folder, whatever the name holds, and returns its path.
  std::string write(std::string_view name, std::string_view bytes, std::uint64_t offset = 0) const;

 private:
  std::string path_;
};

}  // namespace pm4::fuzz
