#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pm4::assembly {

struct Token {
  enum class Kind : std::uint8_t { Word, Symbol, End };

  Kind kind = Kind::End;
  std::string_view text;          ///< Lies in the source, so it also gives the position.
  bool starts_statement = false;  ///< It is the first on its line, or follows a semicolon.

  bool is(char symbol) const { return kind == Kind::Symbol && text[0] == symbol; }
  bool is_word() const { return kind == Kind::Word; }
  /// For messages: the text in quotes, or "the end of the text".
  std::string quoted() const;
};

/// Splits text into words and one-character symbols. Commas, comments and colour codes are white space.
class Lexer {
 public:
  /// `name` starts each message; it may be empty.
  Lexer(std::string_view source, std::string_view name);

  const Token& peek() const { return first_; }
  const Token& peek_second() const { return second_; }
  Token take();
  bool take_if(char symbol);
  /// Takes a word, or fails with "expected `what`".
  Token take_word(std::string_view what);
  /// Whether the next token is on another line, or is ';'.
  bool at_line_end() const { return first_.kind == Token::Kind::End || first_.starts_statement; }

  /// Throws Error with the token's line and column, and that line.
  [[noreturn]] void fail(const Token& at, std::string_view message) const;

 private:
  Token scan();
  bool skip_space();

  std::string_view source_;
  std::string_view name_;
  std::string_view rest_;
  Token first_;
  Token second_;
};

}  // namespace pm4::assembly
