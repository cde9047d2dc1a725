#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>
#include <map>
#include <sstream>

#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

using Times = std::map<std::string, double>;

/// From rows that start with a name and microseconds.
Times times_in(const std::string& csv) {
  Times times;
  std::istringstream text(csv);
  for (std::string name, rest; std::getline(text, name, ',') && std::getline(text, rest);) {
    if (name != "kernel") times[name] = std::stod(rest);
  }
  return times;
}

class KernelTime : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_cuda_toolkit()) GTEST_SKIP() << "built without the CUDA Toolkit";
  }

  Outcome run(const std::string& program) const {
    return workspace.gpuvp({"run", build_path("tests/apps/" + program), "--backend", "cpu"});
  }

  static double mean_error(const Times& printed, const std::string& table) {
    const Times measured = times_in(read_file(source_path("reference/h100/" + table), 1_MiB));
    double mean = 0;
    for (const auto& [name, time] : measured)
      mean += std::abs(printed.at(name) / time - 1) / static_cast<double>(measured.size());
    std::printf("mean error against %s: %.1f%%\n", table.c_str(), 100 * mean);
    return mean;
  }

  /// The pointer to a kernel's entry in the summary.
  static std::string entry_of(const Json& summary, const std::string& kernel) {
    const std::string table = "/tenants/main/kernel_table";
    for (std::size_t index = 0; index < summary.size(table); ++index) {
      std::string entry = table + "/" + std::to_string(index);
      if (summary.text(entry + "/name") == kernel) return entry;
    }
    return "/" + kernel;
  }

  Workspace workspace;
};

TEST_F(KernelTime, IsNearTheCardsForTheKernelSetAndTeachesItsLessons) {
  const Outcome outcome = run("kernel_set");
  const Times times = times_in(outcome.out);
  EXPECT_LE(mean_error(times, "kernel_set.csv"), 0.15);
  EXPECT_GT(times.at("matmul_naive"), 1.3 * times.at("matmul_tiled"));
  EXPECT_GT(times.at("transpose_naive"), 2 * times.at("transpose_conflicts"));
  EXPECT_GT(times.at("transpose_conflicts"), 2 * times.at("transpose_padded"));

  const Json summary = workspace.summary();
  for (const auto& [kernel, bottleneck] : {std::pair("saxpy", "memory bandwidth"),
                                           {"gather_strided", "uncoalesced access"},
                                           {"transpose_naive", "uncoalesced access"},
                                           {"transpose_tiled<0>", "bank conflicts"},
                                           {"matmul_naive", "L1 cache bandwidth"},
                                           {"matmul_tiled", "shared memory bandwidth"},
                                           {"histogram_global", "contended atomics"}}) {
    EXPECT_EQ(summary.text(entry_of(summary, kernel) + "/bottleneck"), bottleneck) << kernel;
    EXPECT_NE(outcome.err.find(bottleneck), std::string::npos) << outcome.err;
  }
  const auto counter = [&](const std::string& kernel, const std::string& key) {
    return summary.number(entry_of(summary, kernel) + "/counters/" + key);
  };
  EXPECT_EQ(counter("saxpy", "coalescing"), 1);
  EXPECT_NEAR(counter("saxpy", "dram_bytes") / (3 * 3 * (64 << 20)), 1, 0.01) << "three launches, three arrays";
  EXPECT_EQ(counter("transpose_tiled<0>", "bank_conflict_ways"), 16.5) << "1 to store and 32 to load";
  EXPECT_EQ(counter("transpose_tiled<1>", "bank_conflict_ways"), 1);
  EXPECT_GT(counter("matmul_naive", "l1_hit_rate"), 0.8);
  EXPECT_LT(counter("collatz_steps", "active_lanes"), 0.7);
}

TEST_F(KernelTime, IsNearTheCardsForKernelsThatTheModelWasNotFittedTo) {
  EXPECT_LE(mean_error(times_in(run("held_out").out), "kernel_time/held_out.csv"), 0.25);
}

}  // namespace
}  // namespace gpuvp::tests
