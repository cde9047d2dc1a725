#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace gpuvp::platform::sweep {

/// What a scenario's results depend on.
struct ScenarioOutline {
  std::string settings;  ///< every key and value once the overrides are applied, without comments or other cases
  std::vector<std::filesystem::path> files;     ///< that its keys name
  std::vector<std::filesystem::path> programs;  ///< among them
};

/// Checks the keys and values as `read_scenario` does, but reads no trace and places no tenant, so it is quick.
ScenarioOutline outline_scenario(const std::filesystem::path& path, std::span<const std::string> overrides);

}  // namespace gpuvp::platform::sweep
