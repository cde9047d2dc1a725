#include "tests/support/paths.h"

#include <cstdlib>

namespace gpuvp::tests {
namespace {

std::filesystem::path folder(const char* variable, const char* at_build_time) {
  const char* moved = std::getenv(variable);
  return moved != nullptr ? moved : at_build_time;
}

}  // namespace

std::filesystem::path source_path(const std::filesystem::path& relative) {
  return folder("GPUVP_SOURCE_DIR", GPUVP_SOURCE_DIR) / relative;
}

std::filesystem::path build_path(const std::filesystem::path& relative) {
  return folder("GPUVP_BUILD_DIR", GPUVP_BUILD_DIR) / relative;
}

}  // namespace gpuvp::tests
