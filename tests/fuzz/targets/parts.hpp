#pragma once

// Several files, records or IBs in one fuzz input. They have no length fields, so bytes can come and go.
//
//     the bytes of the first part
//     @@ NAME HEX_NUMBER
//     the bytes of the second

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pm4::fuzz {

struct Part {
  std::string name;
  std::uint64_t number = 0;
  std::string bytes;
};

/// There is always a first part, which has no name.
std::vector<Part> split_parts(std::string_view input);
std::string join_parts(std::span<const Part> parts);

/// The whole dwords of some bytes.
std::vector<std::uint32_t> dwords_in(std::string_view bytes);
std::string bytes_in(std::span<const std::uint32_t> dwords);
/// Marks some dwords as unknown, by their values, as DwordView takes it.
std::vector<std::uint8_t> gaps_in(std::span<const std::uint32_t> dwords);

/// Where the walker target puts a part in GPU memory. The fuzzer likes to write such addresses.
constexpr std::uint32_t address_of_part(std::size_t index) { return static_cast<std::uint32_t>(index) << 16; }

}  // namespace pm4::fuzz
