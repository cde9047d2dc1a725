#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

class ClusterSharing : public testing::Test {
 protected:
  ClusterSharing() {
    std::filesystem::create_directory_symlink(source_path("reference/h100/traces"), work.path("h100"));
  }

  /// Two jobs of 1,000 s that start together on one H100. `ask` is a column's title, and `amount` its cells.
  Json run_pair(const std::string& policy, const std::string& ask, const std::string& amount) const {
    work.write("jobs.csv", fmt::format("run_time,{0},trace,step_time\n"
                                       "1000,{1},h100/elementwise.json.gz,8.506ms\n"
                                       "1000,{1},h100/matmul_fp32.json.gz,10.669ms\n",
                                       ask, amount));
    return run("gpu: {sharing: " + policy + "}\njobs: {log: jobs.csv}");
  }

  Json run(const std::string& scenario) const {
    work.write("scenario.yaml", scenario);
    const Outcome outcome = work.gpuvp({"run", "scenario.yaml", "--backend", "cpu"});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return work.summary();
  }

  Workspace work;
};

TEST_F(ClusterSharing, JobsAreSlowedAsTenantsAre) {
  const std::pair<std::string, std::string> cases[] = {
      {"time-slice", ""}, {"mps", ""}, {"green-context", ", sm_share: 50%"}, {"mig", ", mig: 3g.40gb"}};
  for (const auto& [policy, key] : cases) {
    const Json tenants = run(fmt::format(R"(
duration: 1s
gpu: {{sharing: {0}}}
tenants:
  a: {{trace: h100/elementwise.json.gz, step_time: 8.506ms{1}}}
  b: {{trace: h100/matmul_fp32.json.gz, step_time: 10.669ms{1}}}
)",
                                         policy, key));
    const double least = std::min(tenants.number("/tenants/a/slowdown"), tenants.number("/tenants/b/slowdown"));
    EXPECT_GT(least, 1.1) << policy;
    const double first_end = run_pair(policy, "gpus", "0.5").number("/jobs/completion/quantiles_seconds/0");
    EXPECT_NEAR(first_end, 1000 * least, 10) << policy;
  }
}

TEST_F(ClusterSharing, TheLoggedTimeOfAJobThatNamesASliceIsThatOnTheSlice) {
  EXPECT_NEAR(run_pair("time-slice", "mig", "3g.40gb").number("/simulated_seconds"), 1000, 10);
}

TEST_F(ClusterSharing, TheExampleGivesWhatTheManualSays) {
  struct Row {
    std::string name, placement;
    double wait_minutes, completion_minutes, stretch;
  };
  const Row rows[] = {{"whole", "best-fit", 20.3, 81.6, 1},
                      {"time-slice", "best-fit", 1.2, 83.7, 1.36},
                      {"time-slice", "interference", 1.1, 72.2, 1.16},
                      {"mps", "best-fit", 0.8, 78.8, 1.26},
                      {"mps", "interference", 0.6, 68.0, 1.09}};
  for (const Row& row : rows) {
    SCOPED_TRACE(row.name + ", " + row.placement);
    const Outcome outcome = work.gpuvp({"run", source_path("apps/examples/cluster/cluster.yaml"), "--set",
                                        "case=" + row.name, "--set", "jobs.placement=" + row.placement});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    const Json summary = work.summary();
    EXPECT_NEAR(summary.number("/jobs/wait/mean_seconds") / 60, row.wait_minutes, 0.5);
    EXPECT_NEAR(summary.number("/jobs/completion/mean_seconds") / 60, row.completion_minutes, 0.5);
    EXPECT_NEAR(summary.number("/jobs/mean_stretch"), row.stretch, 0.01);
  }
}

}  // namespace
}  // namespace gpuvp::tests
