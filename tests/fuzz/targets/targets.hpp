#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace pm4::fuzz {

/// A fault aborts the program. So does any exception but an Error.
struct FuzzTarget {
  std::string_view name;
  /// `choice` says what is done with the input once it is read: which command runs, or for which GPU.
  void (*run)(std::string_view input, std::size_t choice);
  std::size_t choices;

  /// The first byte is the choice, so that a mutation seldom changes it.
  void run_one(std::string_view bytes) const;
  /// Tries every choice in place of that byte.
  void run_all(std::string_view bytes) const;
};

/// Throws Error, with the list of names, if there is no such target.
const FuzzTarget& find_target(std::string_view name);

}  // namespace pm4::fuzz
