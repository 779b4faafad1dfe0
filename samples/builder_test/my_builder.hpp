#pragma once

// A hand-written builder for GFX10.3, of the kind that drivers and emulators have. It knows nothing of pm4.

#include <cstdint>
#include <initializer_list>
#include <vector>

struct MyBuilder {
  std::vector<std::uint32_t> dwords;

  void packet(std::uint32_t opcode, std::initializer_list<std::uint32_t> body, std::uint32_t flags = 0) {
    dwords.push_back(3U << 30 | static_cast<std::uint32_t>(body.size() - 1) << 16 | opcode << 8 | flags);
    dwords.insert(dwords.end(), body);
  }

  void set_shader(std::uint64_t va, std::uint32_t user_sgprs) {
    packet(0x76, {0x20c, low(va >> 8), high(va >> 8) & 0xff});
    packet(0x76, {0x213, user_sgprs << 1 | 1 << 7});
  }

  void dispatch(std::uint32_t x, std::uint32_t y, std::uint32_t z) { packet(0x15, {x, y, z, 1}, 2); }

  void wait_for_dispatches() { packet(0x46, {7 | 4 << 8}); }

  void fence(std::uint64_t va, std::uint32_t value) {
    packet(0x49, {0x28 | 5 << 8, 1 << 29 | 3 << 24, low(va), high(va), value, 0, 0});
  }

  static std::uint32_t low(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
  static std::uint32_t high(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }
};
