#include "base/shown_text.h"

#include <algorithm>

#include "base/utf8.h"

namespace gpuvp {

std::string shown(std::string_view name) {
  constexpr std::size_t longest = 80, most_continuation_bytes = 3;
  const auto continues_a_character = [&](std::size_t at) { return at < name.size() && (name[at] & 0xc0) == 0x80; };
  std::size_t end = longest;
  while (end > longest - most_continuation_bytes && continues_a_character(end)) --end;
  std::string text = valid_utf8(name.substr(0, end));
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return name.size() > longest ? text + "..." : text;
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return std::to_string(count).append(" ").append(count == 1 ? one : many);
}

}  // namespace gpuvp
