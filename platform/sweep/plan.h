#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/sweep/outline.h"
#include "platform/sweep/points.h"

namespace gpuvp::platform::sweep {

struct PlannedPoint : Point {
  std::optional<std::string> refusal;  ///< why its values do not go together
  std::string scenario_digest;         ///< see ScenarioDigests
  std::string programs_digest;         ///< of how its programs are built and where they work; empty if it has none
};

struct Plan {
  std::filesystem::path scenario;
  std::vector<std::string> keys;     ///< that vary
  std::vector<PlannedPoint> points;  ///< the overrides of each start with those of --set
};

/// Checks every point's keys and values, and builds its programs. Without `varied`, the points are the scenario's
/// cases. Throws an InputError for a slip, which is a value that no point can use.
Plan plan_sweep(const std::filesystem::path& scenario, const std::vector<std::string>& overrides,
                const std::vector<std::string>& varied);

/// Each digest stands for a scenario's settings, and for the content of the files that they name.
class ScenarioDigests {
 public:
  std::string of(const ScenarioOutline& outline);

 private:
  std::map<std::filesystem::path, std::string> files_;  ///< each is read once
};

}  // namespace gpuvp::platform::sweep
