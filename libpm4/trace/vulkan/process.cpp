#include "trace/vulkan/process.hpp"

#include <utility>

namespace pm4::vulkan {

Process::Process(std::shared_ptr<const pm4cap::Archive> archive, const pm4cap::Record& schema)
    : archive_(std::move(archive)), schema_(std::string{archive_->unpack(schema).bytes}) {}

void Process::add_object(const pm4cap::Record& record) { records_.emplace(record.header.key, &record); }

const Object* Process::find_object(std::uint64_t id) const {
  const auto record = records_.find(id);
  if (record == records_.end()) return nullptr;
  const std::scoped_lock lock{mutex_};
  if (const auto found = loaded_.find(id); found != loaded_.end()) return &found->second.object;

  Loaded loaded{archive_->unpack(*record->second), {.id = id}};
  pm4cap::FieldReader reader{loaded.payload.bytes};
  loaded.object.created_ns = reader.number();
  loaded.object.duration_ns = reader.number();
  loaded.object.made_together = reader.number();
  const Type& type = schema_.type(reader.number());
  loaded.object.info = Value::read(*this, type, reader);
  return &loaded_.emplace(id, std::move(loaded)).first->second.object;
}

}  // namespace pm4::vulkan
