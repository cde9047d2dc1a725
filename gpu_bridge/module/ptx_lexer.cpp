#include "gpu_bridge/module/ptx_lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

/// The letter after a leading zero, in lower case: the x of 0x1F.
char prefix_of(std::string_view number) {
  return number.size() > 2 && number[0] == '0' ? static_cast<char>(number[1] | 0x20) : '\0';
}

template <class Value, class... Base>
bool read_whole(std::string_view text, Value& value, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size();
}

bool read_number(std::string_view text, Operand& number) {
  const char prefix = prefix_of(text);
  if (prefix == 'f' || prefix == 'd') {
    number.kind = prefix == 'f' ? Operand::Kind::float32 : Operand::Kind::float64;
    return text.size() == (prefix == 'f' ? 10 : 18) && read_whole(text.substr(2), number.value, 16);
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  if (prefix == 'x' || prefix == 'b') return read_whole(text.substr(2), number.value, prefix == 'x' ? 16 : 2);
  if (text.find_first_of(".eE") == std::string_view::npos) {
    return read_whole(text, number.value, text.starts_with('0') ? 8 : 10);
  }
  double value = 0;
  if (!read_whole(text, value)) return false;
  number = {.kind = Operand::Kind::float64, .value = std::bit_cast<std::uint64_t>(value)};
  return true;
}

}  // namespace

Token Lexer::take() {
  const Token taken = next_;
  skip_blanks();
  const std::size_t start = position_;
  next_.line = line_;
  next_.kind = scan();
  next_.text = text_.substr(start, position_ - start);
  return taken;
}

void Lexer::skip_to(std::size_t position) {
  position = std::min(position, text_.size());
  line_ += std::count(text_.begin() + position_, text_.begin() + position, '\n');
  position_ = position;
}

void Lexer::skip_blanks() {
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n') {
      line_ += c == '\n' ? 1 : 0;
      ++position_;
    } else if (c == '/' && text_.substr(position_).starts_with("//")) {
      skip_to(text_.find('\n', position_));
    } else if (c == '/' && text_.substr(position_).starts_with("/*")) {
      skip_to(std::min(text_.find("*/", position_ + 2), text_.size()) + 2);
    } else {
      return;
    }
  }
}

void Lexer::scan_word(bool with_dots) {
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (is_name_character(c) || (with_dots && c == '.')) {
      ++position_;
    } else if (c == ':' && text_.substr(position_).starts_with("::")) {
      position_ += 2;
    } else {
      return;
    }
  }
}

Token::Kind Lexer::scan() {
  if (position_ == text_.size()) return Token::Kind::end;
  const std::size_t start = position_++;
  const char first = text_[start];
  if (first == '"') {
    skip_to(std::min(text_.find('"', position_), text_.size()) + 1);
    return Token::Kind::string;
  }
  if (first != '.' && first != '%' && !is_name_character(first)) return Token::Kind::sign;
  scan_word(first != '.');
  if (first == '.') return Token::Kind::directive;
  if (!is_digit(first)) return Token::Kind::word;

  const std::string_view number = text_.substr(start, position_ - start), rest = text_.substr(position_);
  const char prefix = prefix_of(number);
  const bool exponent_follows = prefix != 'x' && prefix != 'f' && prefix != 'd' && (number.back() | 0x20) == 'e';
  if (exponent_follows && (rest.starts_with('+') || rest.starts_with('-'))) {
    ++position_;
    scan_word(false);
  }
  return Token::Kind::number;
}

bool Lexer::accept(std::string_view text) {
  if (next_.text != text) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(fmt::format("\"{}\"", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return take().text;
}

Operand Lexer::expect_number() {
  const bool negative = accept("-");
  Operand number;
  if (!at(Token::Kind::number) || !read_number(next_.text, number)) fail_expecting("a number");
  take();
  if (!negative) return number;
  if (number.kind == Operand::Kind::integer) {
    number.value = -number.value;
  } else {
    number.value ^= std::uint64_t{1} << (number.kind == Operand::Kind::float32 ? 31 : 63);
  }
  return number;
}

std::uint64_t Lexer::expect_integer(std::uint64_t limit) {
  Operand number;
  if (!at(Token::Kind::number) || !read_number(next_.text, number) || number.kind != Operand::Kind::integer) {
    fail_expecting("a whole number");
  }
  if (number.value > limit) fail_expecting(fmt::format("a number of at most {}", limit));
  take();
  return number.value;
}

void Lexer::skip_past(std::string_view text) {
  while (!at(Token::Kind::end) && next_.text != text) take();
  expect(text);
}

void Lexer::fail_expecting(std::string_view what) const {
  const std::string found = at(Token::Kind::end) ? "the end" : fmt::format("\"{}\"", next_.text.substr(0, 60));
  throw RequestError(
      fmt::format("line {} of the program's PTX cannot be read: expected {}, but found {}", next_.line, what, found));
}

}  // namespace gpuvp::bridge::ptx
