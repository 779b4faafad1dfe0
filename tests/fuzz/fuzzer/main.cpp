// Usage: fuzzer --target=NAME [LIBFUZZER_OPTION...] [CORPUS...]
//
// libFuzzer leaves options with two dashes alone. scripts/fuzz runs this.

#include <algorithm>
#include <cstdint>
#include <span>

#include "tests/fuzz/fuzzer/mutator.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace {

const pm4::fuzz::FuzzTarget* chosen = nullptr;

std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  constexpr std::string_view kOption = "--target=";
  std::string_view name;
  for (const std::string_view word : std::span{*argv, static_cast<std::size_t>(*argc)}) {
    if (word.starts_with(kOption)) name = word.substr(kOption.size());
  }
  chosen = &pm4::fuzz::find_target(name);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run_one(text_of(data, size));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  const std::string changed = pm4::fuzz::mutate(text_of(data, size), seed);
  size = std::min(changed.size(), max_size);
  std::copy_n(changed.begin(), size, data);
  return size;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
