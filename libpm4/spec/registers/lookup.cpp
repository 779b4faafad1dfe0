#include <pm4/register_spec.hpp>

#include <algorithm>
#include <array>
#include <vector>

namespace pm4::spec {
namespace {

// The tables hold indices, not pointers, so that the loader has little to relocate at start-up.
struct GenerationTable {
  std::span<const std::uint16_t> pages;    ///< By offset / kPageSize: where the page starts in kSlots.
  std::span<const std::uint16_t> by_name;  ///< Indices into kRegisters.
};
constexpr std::uint16_t kNoRegister = 0xffff;

#include "register_tables.inc"

static_assert(std::size(kGenerations) == kGenerationCount);

const GenerationTable& table_of(Generation generation) {
  return kGenerations[static_cast<std::size_t>(generation)];
}

}  // namespace

const Register* find_register(Generation generation, RegisterOffset offset) {
  const auto pages = table_of(generation).pages;
  const std::size_t page = offset.dword / kPageSize;
  if (page >= pages.size()) return nullptr;
  const std::uint16_t index = kSlots[pages[page] + offset.dword % kPageSize];
  return index == kNoRegister ? nullptr : &kRegisters[index];
}

const Register* find_register(Generation generation, std::string_view name) {
  const auto by_name = table_of(generation).by_name;
  const auto found =
      std::ranges::lower_bound(by_name, name, {}, [](std::uint16_t index) { return kRegisters[index].name; });
  return found != by_name.end() && kRegisters[*found].name == name ? &kRegisters[*found] : nullptr;
}

std::span<const Register* const> registers(Generation generation) {
  static const auto kLists = [] {
    std::array<std::vector<const Register*>, kGenerationCount> lists;
    for (std::size_t i = 0; i < kGenerationCount; ++i) {
      for (const std::uint16_t index : kGenerations[i].by_name) lists[i].push_back(&kRegisters[index]);
    }
    return lists;
  }();
  return kLists[static_cast<std::size_t>(generation)];
}

}  // namespace pm4::spec
