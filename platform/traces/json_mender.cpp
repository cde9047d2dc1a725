#include "platform/traces/json_mender.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

namespace gpuvp::platform {
namespace {

constexpr std::size_t look_ahead = 32;
constexpr std::string_view before_python_name = R"("python_function", "name": ")";
constexpr std::string_view after_python_name = R"(", "pid")";
constexpr std::string_view not_numbers[] = {"Infinity", "inf", "NaN", "nan", "N/A"};

using ByteSet = std::array<bool, 256>;

constexpr ByteSet byte_set(std::string_view letters, bool with_control_characters) {
  ByteSet set{};
  std::fill_n(set.begin(), ' ', with_control_characters);
  for (const unsigned char letter : letters) set[letter] = true;
  return set;
}

// All other bytes are passed over at once.
constexpr ByteSet notable_in_string = byte_set("\"\\", true);
constexpr ByteSet notable_between_strings = byte_set("\":IiNn", false);

/// `text` starts with a backslash.
bool starts_with_escape(std::string_view text) {
  if (text.size() < 2) return true;  // the file is truncated, which the parser will say
  if (text[1] != 'u') return std::string_view("\"\\/bfnrt").find(text[1]) != std::string_view::npos;
  const auto is_hex_digit = [](unsigned char letter) { return std::isxdigit(letter) != 0; };
  return std::ranges::all_of(text.substr(2, 4), is_hex_digit);
}

}  // namespace

std::size_t JsonMender::mend(std::span<char> piece, bool is_last) {
  const std::size_t end = is_last ? piece.size() : piece.size() - std::min(piece.size(), look_ahead);
  std::size_t done = 0;
  while (done < end) {
    const bool in_string = place_ != Place::between_strings;
    const ByteSet& notable = in_string ? notable_in_string : notable_between_strings;
    while (done < end && !notable[static_cast<unsigned char>(piece[done])]) ++done;
    if (done == end) break;
    done += in_string ? mend_in_string(piece.subspan(done)) : mend_between_strings(piece.subspan(done));
  }
  return done;
}

bool JsonMender::ends_string(std::string_view from_quote) const {
  if (place_ == Place::in_string) return true;
  if (place_ == Place::in_python_name_with_quotes) return from_quote.starts_with(after_python_name);
  const std::size_t next = from_quote.find_first_not_of(" \t\r\n", 1);
  return next == std::string_view::npos || from_quote[next] == ',' || from_quote[next] == '}';
}

std::size_t JsonMender::mend_in_string(std::span<char> rest) {
  const std::string_view text(rest.data(), rest.size());
  if (rest[0] == '"' && ends_string(text)) {
    place_ = Place::between_strings;
  } else if (rest[0] == '"') {
    place_ = Place::in_python_name_with_quotes;
    rest[0] = '\'';
  } else if (rest[0] != '\\') {
    rest[0] = ' ';
  } else if (starts_with_escape(text)) {
    return std::min<std::size_t>(2, rest.size());
  } else {
    rest[0] = '/';
  }
  return 1;
}

std::size_t JsonMender::mend_between_strings(std::span<char> rest) {
  const std::string_view text(rest.data(), rest.size());
  if (text.starts_with(before_python_name)) {
    place_ = Place::in_python_name;
    return before_python_name.size();
  }
  if (text[0] == '"') {
    place_ = Place::in_string;
  } else if (text[0] == ':') {
    if (text.starts_with(": ,") || text.starts_with(": }")) rest[1] = '0';
  } else {
    for (const std::string_view word : not_numbers) {
      if (!text.starts_with(word)) continue;
      std::fill_n(rest.begin(), word.size(), ' ');
      rest[0] = '0';
      return word.size();
    }
  }
  return 1;
}

}  // namespace gpuvp::platform
