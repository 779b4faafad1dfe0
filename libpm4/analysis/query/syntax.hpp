#pragma once

// A filter as it is written, before its names mean anything.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pm4::query {

inline constexpr std::size_t kMaxFilterLength = 4096;
inline constexpr std::size_t kMaxFilterDepth = 64;

struct Word {
  std::string text;  ///< Without its quotes.
  std::size_t position = 0;
  std::size_t length = 0;

  /// Throws a FilterError that points at the word.
  [[noreturn]] void fail(const std::string& message) const;
};

enum class Operator : std::uint8_t {
  None,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  HasBits
};

/// "draw", "dim_x > 1" or "packet = NOP,EVENT_WRITE".
struct Term {
  Word name;
  Operator op = Operator::None;
  Word op_word;
  std::vector<Word> values;
};

struct Expression {
  enum class Kind : std::uint8_t { Term, All, Any, Not };

  Kind kind = Kind::All;
  Term term;
  std::vector<Expression> parts;
};

/// Throws FilterError.
Expression parse(std::string_view text);

/// A term's comparison, with its values read as numbers.
class Comparison {
 public:
  struct Interval {
    std::uint64_t first;
    std::uint64_t last;
  };

  explicit Comparison(Operator op = Operator::None) : op_(op) {}

  /// Reads "5", "0x10", "5..9", "0x1000+64", "-1" or "0.5". The last two stand for their 32 bits. False if
  /// the word is none of these. Throws FilterError if it does not go with the operator.
  bool add(const Word& word);
  void add(std::uint64_t value) { intervals_.push_back({value, value}); }
  const std::vector<Interval>& intervals() const { return intervals_; }

  /// Without an operator, whether the value is not zero.
  bool holds(std::uint64_t value) const;

 private:
  Operator op_;
  std::vector<Interval> intervals_;
};

/// For a term whose values must all be numbers. Throws FilterError.
Comparison numbers_of(const Term& term);

}  // namespace pm4::query
