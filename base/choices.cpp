#include "base/choices.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "base/shown_text.h"

namespace gpuvp {
namespace {

bool same_letter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

/// How many letters must be added, dropped, changed or swapped with a neighbour. Case is free.
std::size_t typing_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> two_back(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_back = previous;
    previous = row;
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], two_back[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string unknown_choice(std::string_view what, std::string_view word, std::span<const std::string_view> choices) {
  const std::string typed = shown(word);
  const std::string message = fmt::format("unknown {} \"{}\"", what, typed);
  if (choices.empty()) return message;

  const std::string_view nearest =
      std::ranges::min(choices, {}, [&](std::string_view choice) { return typing_distance(typed, choice); });
  if (2 * typing_distance(typed, nearest) <= std::max(typed.size(), nearest.size())) {
    return fmt::format("{}. Did you mean \"{}\"?", message, shown(nearest));
  }
  std::string list;
  for (const std::string_view choice : choices) list += fmt::format("{}{}", list.empty() ? "" : ", ", shown(choice));
  return fmt::format("{}. The choices are: {}", message, list);
}

}  // namespace gpuvp
