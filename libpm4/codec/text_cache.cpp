#include "codec/text_cache.hpp"

#include <algorithm>
#include <new>

namespace pm4 {

TextCache::TextCache()
    : slots_(std::make_unique<const Entry*[]>(kSlots)),
      store_(std::make_unique_for_overwrite<char[]>(kCapacity)) {}

void TextCache::add(const TextKey& key, std::string_view text, std::size_t escapes) {
  const std::size_t size = sizeof(Entry) + key.source.size() + text.size();
  if (size > kCapacity / 64) return;
  if (used_ + size > kCapacity) {
    std::fill_n(slots_.get(), kSlots, nullptr);
    used_ = 0;
  }
  char* const place = store_.get() + used_;
  slots_[slot_of(key)] =
      new (place) Entry{key.writer, key.context, static_cast<std::uint32_t>(key.source.size()),
                        static_cast<std::uint32_t>(text.size()), static_cast<std::uint32_t>(escapes)};
  std::ranges::copy(text, std::ranges::copy(key.source, place + sizeof(Entry)).out);
  used_ += (size + alignof(Entry) - 1) / alignof(Entry) * alignof(Entry);
}

}  // namespace pm4
