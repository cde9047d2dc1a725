#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace gpuvp {

/// The files that the make rule in `text` depends on, as a compiler writes it for -MD.
std::vector<std::filesystem::path> prerequisites(std::string_view text);

}  // namespace gpuvp
