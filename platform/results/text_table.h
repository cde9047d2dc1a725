#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::platform {

inline constexpr std::string_view no_value = "-";

/// Sets columns side by side. Each starts with its title, and is left out if all its other cells are `no_value`.
std::string text_table(const std::vector<std::vector<std::string>>& columns);

template <class Row>
struct TextColumn {
  std::string_view title;
  std::string (*cell)(const Row&);
};

template <class Row>
std::string text_table(const std::vector<Row>& rows, const auto& columns) {
  std::vector<std::vector<std::string>> cells;
  for (const TextColumn<Row>& column : columns) {
    cells.push_back({std::string(column.title)});
    for (const Row& row : rows) cells.back().push_back(column.cell(row));
  }
  return text_table(cells);
}

}  // namespace gpuvp::platform
