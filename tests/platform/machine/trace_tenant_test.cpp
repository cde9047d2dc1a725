#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

std::string tenant(std::string_view name, std::string_view workload, std::string_view keys = "") {
  return fmt::format("  {}: {{trace: $SOURCE/reference/h100/traces/{}.json.gz, {}}}\n", name, workload, keys);
}

class TraceTenants : public testing::Test {
 protected:
  Json run(const std::string& scenario, const std::vector<std::string>& options = {}) {
    outcome = workspace.run_scenario(scenario, options);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return workspace.summary();
  }

  const Workspace workspace;
  Outcome outcome;
};

TEST_F(TraceTenants, TheExampleShowsMpsStarvingTheShortKernels) {
  outcome = workspace.gpuvp(
      {"run", source_path("apps/examples/traces/resnet50_and_matmul.yaml"), "--set", "gpu.sharing=mps"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_TRUE(contains(outcome.out, "behind matmul"));
  const Json summary = workspace.summary();
  EXPECT_NEAR(summary.number("/tenants/resnet50/slowdown"), 189.463 / 15.331, 1.5);
  EXPECT_NEAR(summary.number("/tenants/matmul/slowdown"), 11.247 / 10.669, 0.05);
  EXPECT_EQ(summary.text("/tenants/matmul/kernel_table/0/source"), "recorded");
}

TEST_F(TraceTenants, PlayEachStepOnceWithoutADuration) {
  const Json summary = run("tenants:\n" + tenant("a", "resnet50_batch128", "start: 5ms"));
  EXPECT_EQ(summary.text("/tenants/a/status"), "finished");
  EXPECT_EQ(summary.number("/tenants/a/steps/count"), 3);
  EXPECT_EQ(summary.number("/tenants/a/kernels"), 3 * 351);
  EXPECT_NEAR(summary.number("/tenants/a/steps/mean_seconds"), 0.015608, 0.0001);
  EXPECT_NEAR(summary.number("/tenants/a/finish_seconds"), 0.005 + 3 * 0.015608, 0.0003);
}

TEST_F(TraceTenants, KeepTheirStepTimeAloneAndShowTooFewCores) {
  const std::string scenario = "duration: 200ms\ngpu: {count: 2}\ntenants:\n" +
                               tenant("a", "resnet18_batch1", "step_time: 2.465ms, replicas: 2");
  EXPECT_NEAR(run(scenario).number("/tenants/a-1/steps/mean_seconds"), 0.002465, 0.00001);
  const Json crowded = run(scenario, {"--set", "cpu.cores=1"});
  EXPECT_NEAR(crowded.number("/tenants/a-1/slowdown"), 2, 0.1);
  EXPECT_NEAR(crowded.number("/tenants/a-1/core_wait_seconds_behind/a-0"), 0.1, 0.01);
}

TEST_F(TraceTenants, MeetDeadlinesWhereThePolicyFavoursThem) {
  const std::string scenario =
      "duration: 1s\ntenants:\n" + tenant("batch", "elementwise") +
      tenant("service", "resnet18_batch1", "step_time: 2.465ms, period: 10ms, deadline: 5ms, priority: 1");
  for (const std::string policy : {"priority", "edf"}) {
    const Json summary = run(scenario, {"--set", "gpu.sharing=" + policy});
    EXPECT_EQ(summary.number("/tenants/service/missed_deadlines"), 0) << policy;
    EXPECT_EQ(summary.number("/tenants/service/steps_per_second"), 100) << policy;
  }
  EXPECT_EQ(run(scenario, {"--set", "gpu.sharing=mps"}).number("/tenants/service/missed_deadlines"), 100);
}

TEST_F(TraceTenants, GetTheirWeightThoughTheyPauseBetweenSteps) {
  const std::string scenario =
      "duration: 2s\ngpu: {sharing: weighted}\ntenants:\n" + tenant("a", "elementwise") + tenant("b", "matmul_fp32");
  for (const double weight : {0.25, 1.0, 3.0, 10.0}) {
    const Json summary = run(scenario, {"--set", fmt::format("tenants.a.weight={}", weight)});
    const double ratio = summary.number("/tenants/a/kernel_seconds") / summary.number("/tenants/b/kernel_seconds");
    EXPECT_NEAR(ratio / weight, 1, 0.05) << weight;
  }
}

TEST_F(TraceTenants, GiveTheSameBytesForOneSeedAndOthersForAnother) {
  const std::string scenario = "duration: 300ms\ngpu: {sharing: mps}\ntenants:\n" + tenant("a", "vgg16_paced") +
                               tenant("b", "resnet18_batch1", "arrivals: 100/s");
  const auto files = [&](const char* seed) {
    run(scenario, {"--set", seed});
    return workspace.read("gpuvp-results/summary.json") + workspace.read("gpuvp-results/timeline.json");
  };
  const std::string first = files("seed=1");
  EXPECT_TRUE(first == files("seed=1"));
  const double latency = workspace.summary().number("/tenants/b/latency/mean_seconds");
  files("seed=2");
  EXPECT_NE(workspace.summary().number("/tenants/b/latency/mean_seconds"), latency);
}

TEST_F(TraceTenants, FinishUnderEveryPolicy) {
  const std::string scenario = "tenants:\n" + tenant("a", "matmul_fp32") + tenant("b", "vgg16_paced");
  for (const std::string policy :
       {"time-slice", "mps", "green-context", "mig", "exclusive", "mutex", "fifo", "priority", "weighted", "edf"}) {
    const Json summary = run(scenario, {"--set", "gpu.sharing=" + policy});
    EXPECT_EQ(summary.number("/tenants/a/kernels") + summary.number("/tenants/b/kernels"), 3 * (4 + 90)) << policy;
    EXPECT_GT(summary.number("/tenants/a/slowdown") * summary.number("/tenants/b/slowdown"), 1.1) << policy;
  }
}

TEST_F(TraceTenants, AreScaledToAnotherCardWithANotice) {
  const std::string scenario = "tenants:\n" + tenant("a", "elementwise", "step_time: 8.506ms");
  run(scenario);
  EXPECT_FALSE(contains(outcome.err, "scaled"));
  const Json summary = run(scenario, {"--set", "gpu.model=a100"});
  EXPECT_TRUE(contains(outcome.err, "scaled to the a100"));
  EXPECT_NEAR(summary.number("/tenants/a/steps/mean_seconds"), 0.008506 * 3352 / 2039, 0.0002);
  EXPECT_EQ(summary.text("/tenants/a/kernel_table/0/source"), "estimated");
}

TEST_F(TraceTenants, AreToldOfAStepTimeThatTheGpuWorkDoesNotFit) {
  run("tenants:\n" + tenant("a", "matmul_fp32", "step_time: 1ms"));
  EXPECT_TRUE(contains(outcome.err, "cannot be fitted to a step_time of 1 ms"));
}

TEST_F(TraceTenants, AreToldWhenTheyCompleteNoStepOrCannotKeepUp) {
  const Json summary = run("duration: 100ms\ngpu: {sharing: exclusive}\ntenants:\n" +
                           tenant("a", "matmul_fp32", "period: 1ms") + tenant("b", "matmul_fp32"));
  EXPECT_TRUE(contains(outcome.err, "\"a\" cannot keep up: about 91 requests"));
  EXPECT_TRUE(contains(outcome.err, "\"b\" completed no step"));
  EXPECT_FALSE(summary.has("/tenants/b/slowdown"));
}

TEST_F(TraceTenants, ShareAGpuWithAProgram) {
  if (!has_cuda_toolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  workspace.write("small.cu", R"(
    __global__ void nothing() {}
    int main() {
      for (int i = 0; i < 20; ++i) nothing<<<1, 32>>>(), cudaDeviceSynchronize();
    })");
  const Json summary = run("duration: 1s\ntenants:\n  program: {program: small.cu}\n" + tenant("trace", "matmul_fp32"));
  EXPECT_EQ(summary.text("/tenants/program/status"), "finished");
  EXPECT_GT(summary.number("/tenants/program/gpu_wait_seconds_behind/trace"), 0.002);
}

}  // namespace
}  // namespace gpuvp::tests
