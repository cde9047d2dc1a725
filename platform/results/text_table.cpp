#include "platform/results/text_table.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuvp::platform {

std::string text_table(const std::vector<std::vector<std::string>>& columns) {
  std::vector<std::string> lines(columns.front().size());
  for (const std::vector<std::string>& cells : columns) {
    if (std::ranges::count(cells, no_value) + 1 == std::ssize(cells)) continue;
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t row = 0; row < lines.size(); ++row) lines[row] += fmt::format("{:<{}}  ", cells[row], width);
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

}  // namespace gpuvp::platform
