#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <pm4/error.hpp>

namespace pm4::fuzz {

inline void expect(bool holds, const char* claim, std::string_view context = "") {
  if (holds) return;
  std::fprintf(stderr, "not true: %s\n%.*s\n", claim, static_cast<int>(context.size()), context.data());
  std::abort();
}

/// Refusing an input is no fault. Returns whether it was accepted.
template <class Work>
bool accepts(Work&& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace pm4::fuzz
