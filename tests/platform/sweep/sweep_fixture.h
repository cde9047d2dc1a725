#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/split.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Of lab.yaml: 24 of them.
inline const Words many_points{"--vary", "gpu.sharing=time-slice,mps,fifo",       "--vary", "gpu.count=1,2",
                               "--vary", "tenants.service.arrivals=200/s,500 /s", "--vary", "seed=1,2"};

/// A folder with lab.yaml, in which two small traces share a GPU.
class SweepFixture : public testing::Test {
 protected:
  SweepFixture() {
    work_.write("step.json", trace_with_kernel_of("500"));
    work_.write("lab.yaml", lab_);
  }

  static std::string trace_with_kernel_of(const std::string& microseconds) {
    return R"({"traceEvents": [
      {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": 0, "dur": 4,
       "args": {"correlation": 1}},
      {"ph": "X", "cat": "kernel", "name": "step", "pid": 0, "tid": 7, "ts": 6, "dur": )" +
           microseconds + R"(,
       "args": {"device": 0, "stream": 7, "correlation": 1, "grid": [264, 1, 1], "block": [1024, 1, 1]}}]})";
  }

  Words command(const Words& options) const {
    Words words = launcher_;
    words.insert(words.end(), {build_path("bin/gpuvp"), "sweep", scenario_});
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }
  Outcome sweep(const Words& options) const { return work_.execute(command(options)); }

  /// Of a sweep.csv in which no comma comes before that column but those between fields.
  Words column(const std::string& title) const {
    const Words lines = split_words(work_.read("gpuvp-results/sweep.csv"), "\n");
    const Words titles = split_fields(lines.front(), ',');
    Words cells;
    for (std::size_t index = 0; index < titles.size(); ++index) {
      for (std::size_t line = 1; line < lines.size() && titles[index] == title; ++line) {
        cells.push_back(split_fields(lines[line], ',').at(index));
      }
    }
    return cells;
  }

  /// As if an earlier release had swept lab.yaml with --vary seed=1,2 --slurm.
  void copy_results_of_version_1() const {
    std::filesystem::copy(source_path("tests/platform/sweep/version1"), work_.path("gpuvp-results"),
                          std::filesystem::copy_options::recursive);
  }

  const std::string lab_ = R"(duration: 20ms
tenants:
  batch: {trace: step.json, gpu_memory: 1GiB}
  service: {trace: step.json, gpu_memory: 1GiB, arrivals: 500/s}
)";
  Workspace work_;
  Words launcher_;
  std::string scenario_ = "lab.yaml";
};

}  // namespace gpuvp::tests
