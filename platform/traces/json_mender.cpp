#include "platform/traces/json_mender.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

namespace gpuvp::platform {
namespace {

constexpr std::size_t look_ahead = 16;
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
    const ByteSet& notable = in_string_ ? notable_in_string : notable_between_strings;
    while (done < end && !notable[static_cast<unsigned char>(piece[done])]) ++done;
    if (done == end) break;
    done += in_string_ ? mend_in_string(piece.subspan(done)) : mend_between_strings(piece.subspan(done));
  }
  return done;
}

std::size_t JsonMender::mend_in_string(std::span<char> rest) {
  if (rest[0] == '"') {
    in_string_ = false;
  } else if (rest[0] != '\\') {
    rest[0] = ' ';
  } else if (starts_with_escape({rest.data(), rest.size()})) {
    return std::min<std::size_t>(2, rest.size());
  } else {
    rest[0] = '/';
  }
  return 1;
}

std::size_t JsonMender::mend_between_strings(std::span<char> rest) {
  const std::string_view text(rest.data(), rest.size());
  if (text[0] == '"') {
    in_string_ = true;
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
