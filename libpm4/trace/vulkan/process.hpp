#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "trace/capture_file/archive.hpp"
#include "trace/vulkan/value.hpp"

namespace pm4::vulkan {

/// What the calls of one captured process share: its schema and its objects. It may be used on any thread.
class Process {
 public:
  /// Throws Error if the schema is damaged.
  Process(std::shared_ptr<const pm4cap::Archive> archive, const pm4cap::Record& schema);

  /// Takes a record of the archive. All come before the first question.
  void add_object(const pm4cap::Record& record);

  const Schema& schema() const { return schema_; }
  /// Null if the capture lacks it. Throws Error if it is damaged.
  const Object* find_object(std::uint64_t id) const;

 private:
  struct Loaded {
    pm4cap::Payload payload;
    Object object;
  };

  std::shared_ptr<const pm4cap::Archive> archive_;
  Schema schema_;
  std::unordered_map<std::uint64_t, const pm4cap::Record*> records_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::uint64_t, Loaded> loaded_;
};

}  // namespace pm4::vulkan
