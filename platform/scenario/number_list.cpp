#include "platform/scenario/number_list.h"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "base/split.h"

namespace gpuvp::platform {

std::vector<std::uint32_t> read_numbers(const Setting& list, std::string_view what, std::string_view count_key,
                                        std::size_t count) {
  const auto number_in = [&](const Setting& item, std::string_view text) {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || end != text.data() + text.size()) {
      item.fail(fmt::format("expected {} numbers like [0, 1] or 0-3, and found \"{}\"", what, item.text()));
    }
    if (number >= count) {
      item.fail(fmt::format("there is no {} {}: {} is {}, and they count from 0", what, number, count_key, count));
    }
    return number;
  };
  std::vector<std::uint32_t> numbers;
  std::set<std::uint32_t> named;
  for (const Setting& item : list.items()) {
    for (const std::string& range : split_words(item.text(), ", ")) {
      const std::size_t dash = range.find('-');
      const std::uint32_t first = number_in(item, range.substr(0, dash));
      const std::uint32_t last = dash == std::string::npos ? first : number_in(item, range.substr(dash + 1));
      if (last < first) item.fail(fmt::format("the range {} goes backwards", range));
      for (std::uint32_t number = first; number <= last; ++number) {
        if (!named.insert(number).second) item.fail(fmt::format("{} {} is named twice", what, number));
        numbers.push_back(number);
      }
    }
  }
  return numbers;
}

}  // namespace gpuvp::platform
