#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpuvp::platform::sweep {

struct Figure {
  std::string name;  ///< the dotted key in summary.json
  std::string text;  ///< as it is written there
};

/// What a sweep takes from a point's summary.json.
struct PointSummary {
  std::string backend;
  std::vector<Figure> figures;
  std::string failure;  ///< why the run failed, if it did
};

PointSummary read_summary(const std::filesystem::path& file);

}  // namespace gpuvp::platform::sweep
