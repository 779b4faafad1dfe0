#pragma once

// Made from pixel.s by scripts/assemble_samples.py.

#include <cstdint>

// clang-format off
inline constexpr std::uint32_t kPixelGfx9[] = {
    0x7e0002ff, 0x38003c00, 0x7e0202ff, 0x3c000000, 0xc4001c0f, 0x00000100, 0xbf810000};
inline constexpr std::uint32_t kPixelGfx10[] = {
    0x7e0002ff, 0x38003c00, 0x7e0202ff, 0x3c000000, 0xf8001c0f, 0x00000100, 0xbf810000};
inline constexpr std::uint32_t kPixelGfx11[] = {
    0x7e0002ff, 0x38003c00, 0x7e0202ff, 0x3c000000, 0xbfb50002, 0xf8000803, 0x00000100, 0xbfb50000,
    0xbf800000, 0xbf800000, 0xbfb00000};
inline constexpr std::uint32_t kPixelGfx12[] = {
    0x7e0002ff, 0x38003c00, 0x7e0202ff, 0x3c000000, 0xbfb50002, 0xf8000803, 0x00000100, 0xbfb50000,
    0xbf800000, 0xbf800000, 0xbfb00000};
// clang-format on
