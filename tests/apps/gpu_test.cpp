#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <iostream>
#include <sstream>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

/// These were built with the tests, so that a GPU host needs no cross compiler to run them.
std::string built(const std::string& program) { return build_path("tests/apps/" + program); }

std::string tenant(const std::string& name, const std::string& which, const std::string& more = {}) {
  return "  " + name + ": {program: '" + built("gpu_tenant") + "', args: [" + which + "]" + more + "}\n";
}

std::string computed_value() {
  unsigned value = 0;
  for (int round = 0; round < 8 * 200'000; ++round) value = value * value + 1664525U;
  return std::to_string(value) + "\n";
}

class GpuRun : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_cuda_toolkit()) GTEST_SKIP() << "built without the CUDA Toolkit";
  }

  Workspace workspace;
};

class OnBackend : public GpuRun, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    GpuRun::SetUp();
    if (GetParam() == "cpu" || IsSkipped()) return;
    const Outcome probe = workspace.gpuvp({"run", built("gpu_tenant"), "--backend", "cuda"});
    if (probe.exit_code == 125) GTEST_SKIP() << probe.err;
  }

  std::vector<std::string> backend() const { return {"--backend", GetParam()}; }
};

INSTANTIATE_TEST_SUITE_P(Backends, OnBackend, testing::Values("cpu", "cuda"),
                         [](const auto& name) { return name.param; });

struct KernelRow {
  std::string name, microseconds, hash;
};

std::vector<KernelRow> kernel_rows(const std::string& csv) {
  std::vector<KernelRow> rows;
  std::istringstream text(csv);
  for (KernelRow row; std::getline(text, row.name, ',') && std::getline(text, row.microseconds, ',') &&
                      std::getline(text, row.hash);) {
    if (row.name != "kernel") rows.push_back(row);
  }
  return rows;
}

TEST_P(OnBackend, TheKernelSetGivesTheCardsHashes) {
  const Outcome outcome =
      workspace.gpuvp({"run", built("kernel_set"), "--backend", GetParam(), "--", GetParam() == "cpu" ? "1" : "200"});
  const std::vector<KernelRow> expected = kernel_rows(read_file(source_path("reference/h100/kernel_set.csv"), 1_MiB));
  const std::vector<KernelRow> printed = kernel_rows(outcome.out);
  ASSERT_EQ(printed.size(), 10) << outcome.err;
  double mean_error = 0;
  for (std::size_t i = 0; i < printed.size(); ++i) {
    EXPECT_EQ(printed[i].hash, expected[i].hash) << expected[i].name;
    mean_error += std::abs(std::stod(printed[i].microseconds) / std::stod(expected[i].microseconds) - 1) / 10;
  }
  std::cout << outcome.out << "mean error of the times: " << 100 * mean_error << "%\n";
  const Json summary = workspace.summary();
  EXPECT_EQ(summary.text("/tenants/main/kernel_table/0/source"), GetParam() == "cpu" ? "estimated" : "measured");
  if (summary.has("/card") && summary.text("/card") == "NVIDIA H100 80GB HBM3") {
    EXPECT_LE(mean_error, 0.05);
  }
}

TEST_P(OnBackend, TheDemoShowsWhatSharingCostEach) {
  const Outcome outcome = workspace.gpuvp({"run", source_path("apps/examples/sharing/two_programs.yaml"), "--backend",
                                           GetParam(), "--set", "tenants.nbody.program=" + built("nbody"), "--set",
                                           "tenants.mandelbrot.program=" + built("mandelbrot")});
  std::cout << outcome.out;
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_GT(workspace.summary().number("/tenants/nbody/slowdown"), 1.05);
  EXPECT_GT(workspace.summary().number("/tenants/mandelbrot/slowdown"), 1.05);
  EXPECT_GT(workspace.summary().number("/tenants/mandelbrot/gpu_wait_seconds_behind/nbody"), 0);
}

TEST_P(OnBackend, TenantsOnTheirOwnGpusAreNotSlowed) {
  workspace.run_scenario("gpu: {count: 2}\ntenants:\n" + tenant("a", "compute") + tenant("b", "compute"), backend());
  const Json summary = workspace.summary();
  EXPECT_EQ(summary.number("/tenants/b/gpus/0"), 1);
  // On a card too, since a run alone takes the shared run's kernel times.
  EXPECT_NEAR(summary.number("/tenants/a/slowdown"), 1, 1e-6);
  EXPECT_NEAR(summary.number("/tenants/b/slowdown"), 1, 1e-6);
}

TEST_P(OnBackend, AKernelFaultEndsOnlyItsTenant) {
  const Outcome outcome =
      workspace.run_scenario("tenants:\n" + tenant("bad", "bad_access") + tenant("good", "compute"), backend());
  std::cout << outcome.err << outcome.out;
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(workspace.read("gpuvp-results/bad.stdout"), "cudaErrorIllegalAddress\n");
  EXPECT_TRUE(contains(workspace.summary().text("/tenants/bad/cause"), "kernel scribble<<<1,32>>>"));
  EXPECT_EQ(workspace.summary().text("/tenants/good/status"), "finished");
  EXPECT_EQ(workspace.read("gpuvp-results/good.stdout"), computed_value());
}

TEST_P(OnBackend, TheWatchdogStopsAnEndlessKernel) {
  workspace.run_scenario(
      "gpu: {watchdog: 20ms}\ntenants:\n" + tenant("bad", "endless_kernel") + tenant("good", "compute_later"),
      backend());
  EXPECT_EQ(workspace.read("gpuvp-results/bad.stdout"), "cudaErrorLaunchTimeout\n");
  EXPECT_TRUE(contains(workspace.summary().text("/tenants/bad/cause"), "gpu.watchdog"));
  EXPECT_EQ(workspace.read("gpuvp-results/good.stdout"), computed_value());
}

TEST_P(OnBackend, CtrlCStopsAKernelAndLeavesNoProcess) {
  const pid_t gpuvp = workspace.start(
      workspace.scenario_command("gpu: {watchdog: 100s}\ntenants:\n" + tenant("a", "endless_kernel"), backend()));
  ASSERT_TRUE(workspace.await("started"));
  ::usleep(500'000);
  const std::vector<pid_t> started = descendants_of(gpuvp);
  ::kill(-gpuvp, SIGINT);
  EXPECT_EQ(workspace.wait_for(gpuvp).exit_code, 130);
  EXPECT_EQ(workspace.summary().text("/tenants/a/status"), "stopped");
  EXPECT_EQ(started.size(), GetParam() == "cpu" ? 1 : 2);
  for (const pid_t process : started) EXPECT_NE(::kill(process, 0), 0);
}

TEST_P(OnBackend, AKilledWorkerEndsOnlyItsTenant) {
  if (GetParam() == "cpu") GTEST_SKIP() << "the cpu back end has no worker";
  const pid_t gpuvp = workspace.start(workspace.scenario_command(
      "tenants:\n" + tenant("lost", "endless_kernel") + tenant("good", "compute", ", start: 1s"), backend()));
  ASSERT_TRUE(workspace.await("started"));
  ::kill(descendants_of(gpuvp).at(1), SIGKILL);
  EXPECT_EQ(workspace.wait_for(gpuvp).exit_code, 3);
  EXPECT_TRUE(contains(workspace.summary().text("/tenants/lost/cause"), "worker"));
  EXPECT_EQ(workspace.read("gpuvp-results/good.stdout"), computed_value());
}

TEST_F(GpuRun, ResultsAreTheSameBytesOnABusyHost) {
  const std::string scenario = "cpu: {cores: 2}\ntenants:\n" + tenant("a", "compute") +
                               tenant("b", "compute_blocking") + tenant("c", "compute_later");
  ASSERT_EQ(workspace.run_scenario(scenario).exit_code, 0);
  // In other folders, and side by side, so that each loads the host for the others.
  const std::array<Workspace, 3> others;
  std::vector<pid_t> runs;
  for (const Workspace& other : others) runs.push_back(other.start(other.scenario_command(scenario)));
  for (std::size_t i = 0; i < others.size(); ++i) {
    others[i].wait_for(runs[i]);
    for (const char* file : {"gpuvp-results/summary.json", "gpuvp-results/timeline.json"})
      EXPECT_EQ(others[i].read(file), workspace.read(file));
  }
}

TEST_F(GpuRun, PollingHoldsACoreAndAnInterruptDoesNot) {
  workspace.run_scenario("gpu: {count: 2}\ntenants:\n" + tenant("polls", "compute") +
                         tenant("sleeps", "compute_blocking"));
  const Json summary = workspace.summary();
  const double kernel_seconds = summary.number("/tenants/polls/kernel_seconds");
  EXPECT_GT(summary.number("/tenants/polls/core_seconds/polling"), 0.9 * kernel_seconds);
  EXPECT_LT(summary.number("/tenants/sleeps/core_seconds/total"), 0.2 * kernel_seconds);
  EXPECT_EQ(workspace.read("gpuvp-results/sleeps.stdout"), computed_value());
}

TEST_F(GpuRun, AnInterruptThatIsBeingHandledIsNoDeadlock) {
  const Outcome outcome = workspace.run_scenario("tenants:\n" + tenant("sleeps", "sleep_often"));
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
}

TEST_F(GpuRun, GpuMemoryRunsOutAndComesBack) {
  workspace.run_scenario("tenants:\n" + tenant("first", "hold_50_gib") +
                         tenant("second", "hold_50_gib", ", start: 5ms") +
                         tenant("third", "hold_50_gib", ", start: 50ms"));
  EXPECT_EQ(workspace.read("gpuvp-results/first.stdout"), "cudaSuccess\n");
  EXPECT_EQ(workspace.read("gpuvp-results/second.stdout"), "cudaErrorMemoryAllocation\n");
  EXPECT_EQ(workspace.read("gpuvp-results/third.stdout"), "cudaSuccess\n");
}

TEST_F(GpuRun, WaitingForAGpuThatWaitsForTheHostIsADeadlock) {
  workspace.run_scenario("cpu: {cores: 1}\ntenants:\n" + tenant("a", "stuck_behind_the_host") +
                             tenant("b", "stuck_behind_the_host") + tenant("c", "compute"),
                         {"--timeout", "100s"});
  for (const char* cause : {"/tenants/a/cause", "/tenants/b/cause"}) {
    EXPECT_TRUE(contains(workspace.summary().text(cause), "thread 1 waits for the GPU, in cudaDeviceSynchronize"));
  }
  EXPECT_EQ(workspace.summary().text("/tenants/c/status"), "finished");
}

TEST_F(GpuRun, AProgramThatAsksForMachineCodeAloneStillRunsOnCpu) {
  workspace.write("k.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }");
  ASSERT_EQ(workspace.gpuvp({"cc", "-gencode", "arch=compute_90,code=sm_90", "k.cu", "-o", "k"}).exit_code, 0);
  const Outcome outcome = workspace.gpuvp({"run", "k", "--backend", "cpu"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(workspace.summary().number("/tenants/main/kernels"), 1);
}

}  // namespace
}  // namespace gpuvp::tests
