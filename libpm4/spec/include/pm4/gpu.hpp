#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace pm4 {

/// A hardware generation with its own packet layouts or registers, oldest first. A later release may put
/// one between two others, so compare generations, but store their names and not their numbers.
enum class Generation : std::uint8_t {
  Gfx6,
  Gfx7,
  Gfx8,
  Gfx8_1,
  Gfx9,
  Gfx9_4,
  Gfx10,
  Gfx10_3,
  Gfx11,
  Gfx11_5,
  Gfx12,
};
inline constexpr std::size_t kGenerationCount = 11;

/// The kind of queue that runs a stream. Some packets exist on one only, or differ between the two.
enum class Queue : std::uint8_t { Gfx, Compute };
inline constexpr std::size_t kQueueCount = 2;

/// All that decides what a dword means.
struct Target {
  Generation generation;
  Queue queue = Queue::Gfx;

  friend constexpr bool operator==(Target, Target) = default;
};

struct Chip;

/// A generation and, where it is known, the exact chip (see <pm4/chips.hpp>).
struct Gpu {
  Generation generation;
  const Chip* chip = nullptr;

  constexpr Gpu(Generation of, const Chip* exactly = nullptr) : generation(of), chip(exactly) {}
  friend constexpr bool operator==(Gpu, Gpu) = default;
};

/// "gfx10.3".
std::string_view name_of(Generation generation);
/// "gfx" or "compute".
std::string_view name_of(Queue queue);
/// The chip's name where it is known, else the generation's. find_gpu() reads it back.
std::string_view name_of(Gpu gpu);

/// Resolves a generation ("gfx10.3"), a chip ("navi21") or an LLVM name ("gfx1030"), in any letter case.
std::optional<Gpu> find_gpu(std::string_view name);

}  // namespace pm4
