#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "capture/virtual/arguments.hpp"

namespace pm4::virtual_gpu {

/// Objects by handle. As in the kernel, a new one gets the lowest free number from 1.
template <class T>
class Handles {
 public:
  std::uint32_t add(std::shared_ptr<T> object) {
    const auto handle = free_.empty() ? static_cast<std::uint32_t>(objects_.size() + 1)
                                      : free_.extract(free_.begin()).value();
    objects_[handle] = std::move(object);
    return handle;
  }

  std::shared_ptr<T> find(std::uint32_t handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second;
  }
  /// Refuses an unknown handle with `error`.
  std::shared_ptr<T> at(std::uint32_t handle, int error) const {
    std::shared_ptr<T> object = find(handle);
    require(object != nullptr, error);
    return object;
  }
  /// Those of an array of handles in the program's memory.
  std::vector<std::shared_ptr<T>> listed_at(std::uint64_t pointer, std::uint64_t count) const {
    std::vector<std::shared_ptr<T>> objects;
    for (const std::uint32_t handle : copy_in<std::uint32_t>(pointer, count))
      objects.push_back(at(handle, ENOENT));
    return objects;
  }

  std::shared_ptr<T> remove(std::uint32_t handle, int error) {
    std::shared_ptr<T> object = at(handle, error);
    objects_.erase(handle);
    free_.insert(handle);
    return object;
  }

  const std::map<std::uint32_t, std::shared_ptr<T>>& all() const { return objects_; }

 private:
  std::map<std::uint32_t, std::shared_ptr<T>> objects_;
  std::set<std::uint32_t> free_;
};

}  // namespace pm4::virtual_gpu
