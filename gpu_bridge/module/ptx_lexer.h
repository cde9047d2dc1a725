#pragma once

#include <cstdint>
#include <string_view>

#include "gpu_bridge/module/ptx_syntax.h"

namespace gpuvp::bridge::ptx {

struct Token {
  enum class Kind : std::uint8_t {
    end,
    word,       ///< `%tid.x`, `ld.global.f32`
    directive,  ///< `.reg`
    number,
    string,  ///< with its quotes
    sign,    ///< any other single character
  };

  Kind kind = Kind::end;
  std::string_view text;
  std::uint32_t line = 1;
};

/// Reads PTX text a token at a time. What it does not expect, it throws as a RequestError with the line.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { take(); }

  const Token& peek() const { return next_; }
  bool at(Token::Kind kind) const { return next_.kind == kind; }
  Token take();
  /// Takes the next token if it reads `text`.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);
  /// An integer or floating-point number, which may be negative.
  Operand expect_number();
  std::uint64_t expect_integer(std::uint64_t limit);
  /// Takes all tokens up to `text`, and that too.
  void skip_past(std::string_view text);

  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  void skip_blanks();
  void skip_to(std::size_t position);
  Token::Kind scan();
  void scan_word(bool with_dots);

  std::string_view text_;
  std::size_t position_ = 0;
  std::uint32_t line_ = 1;
  Token next_;
};

}  // namespace gpuvp::bridge::ptx
