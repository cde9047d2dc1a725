#pragma once

#include <filesystem>

namespace gpuvp::tests {

// The environment variables GPUVP_SOURCE_DIR and GPUVP_BUILD_DIR move these, for tests taken to a GPU host.
std::filesystem::path source_path(const std::filesystem::path& relative);
std::filesystem::path build_path(const std::filesystem::path& relative);

}  // namespace gpuvp::tests
