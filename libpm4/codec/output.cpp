#include "codec/output.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace pm4 {

Style style_of(Category category) {
  switch (category) {
    case Category::Padding: return Style::Dim;
    case Category::Draw:
    case Category::Dispatch: return Style::Draw;
    case Category::Sync: return Style::Sync;
    case Category::Control: return Style::Control;
    default: return Style::Name;
  }
}

std::size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = lead & (0x7fU >> length);
  for (const char c : text.substr(1, length - 1)) {
    if ((c & 0xc0) != 0x80) return 0;
    code = code << 6 | (c & 0x3f);
  }
  constexpr std::array<std::uint32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kSmallest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

Output::Output(Sink sink, bool use_colour, std::size_t capacity)
    : sink_(std::move(sink)),
      buffer_(std::make_unique_for_overwrite<char[]>(capacity + kLongestNumber)),
      cursor_(buffer_.get()),
      end_(cursor_ + capacity + kLongestNumber),
      use_colour_(use_colour) {}

void Output::flush() {
  const std::string_view text{buffer_.get(), cursor_};
  cursor_ = buffer_.get();
  flushed_ += text.size();
  if (!text.empty()) sink_(text);
}

Output& Output::overflow(std::string_view text) {
  flush();
  if (text.size() <= static_cast<std::size_t>(end_ - cursor_)) return *this << text;
  flushed_ += text.size();
  sink_(text);
  return *this;
}

Output& Output::decimal(std::uint64_t value) {
  cursor_ = std::to_chars(reserve(kLongestNumber), end_, value).ptr;
  return *this;
}

Output& Output::operator<<(float value) {
  cursor_ = std::to_chars(reserve(kLongestNumber), end_, value).ptr;
  return *this;
}

Output& Output::operator<<(double value) {
  cursor_ = std::to_chars(reserve(kLongestNumber), end_, value).ptr;
  return *this;
}

Output& Output::hex_digits(std::uint64_t value, unsigned digits) {
  const unsigned needed = (static_cast<unsigned>(std::bit_width(value)) + 3) / 4;
  const unsigned count = std::clamp(digits, std::max(needed, 1U), 16U);
  char* const first = reserve(count);
  cursor_ += count;
  for (char* digit = cursor_; digit != first; value >>= 4) *--digit = "0123456789abcdef"[value & 15];
  return *this;
}

Output& Output::spaces(std::size_t count) {
  while (count > 0) {
    const std::size_t piece = std::min(count, kLongestNumber);
    std::memset(reserve(kLongestNumber), ' ', kLongestNumber);
    cursor_ += piece;
    count -= piece;
  }
  return *this;
}

Output& Output::operator<<(UserText user) {
  for (std::string_view text = user.text; !text.empty();) {
    const std::size_t length = utf8_length(text);
    const auto lead = static_cast<unsigned char>(text[0]);
    // Terminals also act on the C1 controls, U+0080 to U+009F.
    const bool is_c1 = length == 2 && lead == 0xc2 && static_cast<unsigned char>(text[1]) < 0xa0;
    if (length == 0 || lead < 0x20 || lead == 0x7f || is_c1) {
      (*this << "\\x").hex_digits(lead, 2);
      text.remove_prefix(1);
    } else {
      *this << text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return *this;
}

Output& Output::escape(Style style) {
  static constexpr std::array<std::string_view, 12> kEscapes = {
      "\x1b[0m",      "\x1b[0;2m",    "\x1b[0;1m",  "\x1b[0;1m",  "\x1b[0;36m", "\x1b[0;1;32m",
      "\x1b[0;1;33m", "\x1b[0;1;34m", "\x1b[0;35m", "\x1b[0;32m", "\x1b[0;33m", "\x1b[0;1;31m"};
  const std::string_view sequence = kEscapes[static_cast<std::size_t>(style)];
  escapes_ += sequence.size();
  return *this << sequence;
}

}  // namespace pm4
