#include "platform/debug/gdb/hex.h"

#include <charconv>

namespace gpuvp::platform::gdb {
namespace {

constexpr char escape_mark = '}';
constexpr char escaped_bit = 0x20;

}  // namespace

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text += {digits[byte / 16], digits[byte % 16]};
  return text;
}

std::string from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0) throw BadPacket();
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2)) bytes += static_cast<char>(hex_number(digits.substr(0, 2)));
  return bytes;
}

std::uint64_t hex_number(std::string_view digits) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, 16);
  if (error != std::errc() || end != digits.end()) throw BadPacket();
  return number;
}

std::string escape(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    if (std::string_view("#$*}").find(byte) == std::string_view::npos) {
      text += byte;
    } else {
      text += {escape_mark, static_cast<char>(byte ^ escaped_bit)};
    }
  }
  return text;
}

std::string unescape(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != escape_mark) {
      bytes += text[at];
    } else if (++at < text.size()) {
      bytes += static_cast<char>(text[at] ^ escaped_bit);
    } else {
      throw BadPacket();
    }
  }
  return bytes;
}

}  // namespace gpuvp::platform::gdb
