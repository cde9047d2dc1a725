#pragma once

#include <string>
#include <vector>

#include "platform/sweep/sweep.h"

namespace gpuvp::platform::sweep {

/// What a sweep found. Nothing in it depends on where, when or in which order the points ran.
struct SweepResults {
  struct Row {
    Point point;
    std::string cause;  ///< empty unless it failed
    std::string backend;
    std::vector<std::string> figures;  ///< as summary.json has them; empty where the point has none
  };

  std::vector<std::string> keys;
  std::vector<std::string> figure_names;
  std::vector<Row> rows;
};

/// Once every point has finished or failed.
SweepResults gather(const Plan& plan, const Sweep& sweep);

std::string sweep_csv(const SweepResults& results);
/// The same, for the page of report.html.
std::string sweep_json(const SweepResults& results);
/// A few lines for the terminal: the main figures that differ, and the points that failed.
std::string sweep_table(const SweepResults& results);

}  // namespace gpuvp::platform::sweep
