#pragma once

// Made from number.s by scripts/assemble_samples.py.

#include <cstdint>

// clang-format off
inline constexpr std::uint32_t kNumberGfx6[] = {
    0x8f028602, 0x38000002, 0x34020082, 0xbe8203ff, 0x00001000, 0xbe8303ff, 0x00027fac, 0xe0701000,
    0x80000001, 0xbf810000};
inline constexpr std::uint32_t kNumberGfx8[] = {
    0x8e028602, 0x28000002, 0x24020082, 0xbe8200ff, 0x00001000, 0xbe8300ff, 0x00027fac, 0xe0701000,
    0x80000001, 0xbf810000};
inline constexpr std::uint32_t kNumberGfx9[] = {
    0x8e028602, 0x28000002, 0x24020082, 0xdc708000, 0x00000001, 0xbf810000};
inline constexpr std::uint32_t kNumberGfx10[] = {
    0x8f028602, 0x38000002, 0x34020082, 0xdc708000, 0x00000001, 0xbf810000};
inline constexpr std::uint32_t kNumberGfx11[] = {
    0x84028602, 0x38000002, 0x30020082, 0xdc6a0000, 0x00000001, 0xbfb00000};
inline constexpr std::uint32_t kNumberGfx12[] = {
    0x84028675, 0x38000002, 0x30020082, 0xee068000, 0x00000000, 0x00000001, 0xbfb00000};
// clang-format on
