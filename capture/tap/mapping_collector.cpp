#include "capture/tap/mapping_collector.hpp"

#include <utility>

namespace pm4::tap {
namespace {

thread_local MappingCollector* current_collector = nullptr;

}  // namespace

MappingCollector::MappingCollector() noexcept : outer_(std::exchange(current_collector, this)) {}

MappingCollector::~MappingCollector() { current_collector = outer_; }

void MappingCollector::on_map(std::uint64_t card, const Mapping& mapping) {
  if (current_collector == nullptr) return;
  current_collector->device = card;
  current_collector->mappings.push_back(mapping);
}

}  // namespace pm4::tap
