#include "formats/pm4cap/stored_process.hpp"

#include <utility>

#include "api/vulkan/call_kinds.hpp"

namespace pm4::pm4cap {

using namespace api;

Object read_object(const Process& process, std::string_view payload) {
  FieldReader reader{payload};
  Object object{
      .created_ns = reader.number(), .duration_ns = reader.number(), .made_together = reader.number()};
  const Type& type = process.schema().type(reader.number());
  object.info = Value::read(process, type, reader);
  return object;
}

StoredProcess::StoredProcess(std::shared_ptr<const Archive> archive, const Record& schema)
    : archive_(std::move(archive)),
      schema_(std::string{archive_->unpack(schema).bytes}, vulkan::kind_of_call) {}

void StoredProcess::add_object(const Record& record) { records_.emplace(record.header.key, &record); }

const Object* StoredProcess::find_object(std::uint64_t id) const {
  const auto record = records_.find(id);
  if (record == records_.end()) return nullptr;
  const std::scoped_lock lock{mutex_};
  if (const auto found = loaded_.find(id); found != loaded_.end()) return &found->second.object;

  Loaded loaded{archive_->unpack(*record->second)};
  loaded.object = read_object(*this, loaded.payload.bytes);
  loaded.object.id = id;
  return &loaded_.emplace(id, std::move(loaded)).first->second.object;
}

}  // namespace pm4::pm4cap
