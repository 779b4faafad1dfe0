#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "formats/pm4cap/archive.hpp"
#include "trace/calls/value.hpp"

namespace pm4::pm4cap {

/// Takes the payload of an object's record, which outlives the result. Throws Error.
api::Object read_object(const api::Process& process, std::string_view payload);

/// The schema and the objects of one captured process. Objects are unpacked on first use.
class StoredProcess final : public api::Process {
 public:
  /// Throws Error if the schema is damaged.
  StoredProcess(std::shared_ptr<const Archive> archive, const Record& schema);

  /// Takes a record of the archive. All come before the first question.
  void add_object(const Record& record);

  const api::Schema& schema() const override { return schema_; }
  const api::Object* find_object(std::uint64_t id) const override;

 private:
  struct Loaded {
    Payload payload;
    api::Object object;
  };

  std::shared_ptr<const Archive> archive_;
  api::Schema schema_;
  std::unordered_map<std::uint64_t, const Record*> records_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::uint64_t, Loaded> loaded_;
};

}  // namespace pm4::pm4cap
