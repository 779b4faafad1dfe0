#pragma once

#include <map>
#include <string>
#include <vector>

namespace pm4::launch {

/// The environment for a program. It starts as a copy of our own.
class Environment {
 public:
  Environment();

  /// Empty if it is not set.
  std::string get(const std::string& name) const;
  void set(const std::string& name, const std::string& value) { values_[name] = value; }
  /// Leaves a value that the user has chosen.
  void set_default(const std::string& name, const std::string& value) { values_.emplace(name, value); }
  /// To a list with colons.
  void prepend(const std::string& name, const std::string& item);
  void append(const std::string& name, const std::string& item);

  /// As "NAME=value".
  std::vector<std::string> entries() const;

 private:
  std::map<std::string, std::string> values_;
};

/// The path of `relative` from the folder of the running program.
std::string beside_program(const std::string& relative);
/// The paths that match a shell pattern.
std::vector<std::string> find_files(const std::string& pattern);
bool exists(const std::string& path);

}  // namespace pm4::launch
