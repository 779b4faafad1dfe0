#include "capture/launch/environment.hpp"

#include <glob.h>
#include <unistd.h>

#include <filesystem>
#include <string_view>

namespace pm4::launch {

Environment::Environment() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) values_.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
}

std::string Environment::get(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

void Environment::prepend(const std::string& name, const std::string& item) {
  std::string& list = values_[name];
  list = list.empty() ? item : item + ':' + list;
}

void Environment::append(const std::string& name, const std::string& item) {
  std::string& list = values_[name];
  list = list.empty() ? item : list + ':' + item;
}

std::vector<std::string> Environment::entries() const {
  std::vector<std::string> entries;
  entries.reserve(values_.size());
  for (const auto& [name, value] : values_) entries.emplace_back(name).append("=").append(value);
  return entries;
}

std::string beside_program(const std::string& relative) {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / relative).lexically_normal();
}

std::vector<std::string> find_files(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace pm4::launch
