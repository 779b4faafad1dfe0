#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "codec/output.hpp"

namespace pm4 {

/// Recent pieces of text, by what each was made from. It has a fixed size, and forgets all when it is full.
class TextCache {
 public:
  struct Entry {
    const void* writer = nullptr;
    std::uint64_t context = 0;
    std::uint32_t source_size = 0;
    std::uint32_t text_size = 0;
    std::uint32_t escapes = 0;  ///< Bytes of the text that take no room on a terminal.

    // The source and then the text follow it in memory.
    std::string_view source() const { return {reinterpret_cast<const char*>(this + 1), source_size}; }
    std::string_view text() const { return {source().data() + source_size, text_size}; }
  };

  TextCache();

  /// Null if the text is not here.
  const Entry* find(const TextKey& key) const {
    const Entry* entry = slots_[slot_of(key)];
    const bool is_same = entry != nullptr && entry->writer == key.writer && entry->context == key.context &&
                         entry->source() == key.source;
    return is_same ? entry : nullptr;
  }
  /// Passes over a piece that would crowd out many others.
  void add(const TextKey& key, std::string_view text, std::size_t escapes);

 private:
  static constexpr unsigned kSlotBits = 15;
  static constexpr std::size_t kSlots = std::size_t{1} << kSlotBits;
  static constexpr std::size_t kCapacity = std::size_t{4} << 20;

  /// A collision only evicts, so a weak hash is safe on hostile input.
  static std::size_t slot_of(const TextKey& key) {
    constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
    std::uint64_t hash = (key.context + reinterpret_cast<std::uintptr_t>(key.writer)) * kOdd;
    std::string_view rest = key.source;
    for (std::uint32_t word = 0; rest.size() >= sizeof word; rest.remove_prefix(sizeof word)) {
      std::memcpy(&word, rest.data(), sizeof word);
      hash = (hash ^ hash >> 32 ^ word) * kOdd;
    }
    for (const char byte : rest) hash = (hash ^ static_cast<unsigned char>(byte)) * kOdd;
    return hash >> (64 - kSlotBits);
  }

  std::unique_ptr<const Entry*[]> slots_;
  std::unique_ptr<char[]> store_;
  std::size_t used_ = 0;
};

}  // namespace pm4
