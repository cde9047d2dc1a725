#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::platform {

inline constexpr std::string_view no_value = "-";

/// Sets columns side by side. Each starts with its title, and is left out if all its other cells are `no_value`.
std::string text_table(const std::vector<std::vector<std::string>>& columns);

}  // namespace gpuvp::platform
