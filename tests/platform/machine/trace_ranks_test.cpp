#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/platform/traces/trace_checks.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

constexpr double gradient_bytes = 100e6;
constexpr std::string_view on_h100 = R"("deviceProperties": [{"id": 0, "name": "NVIDIA H100"}],)";

std::string nccl_arguments(std::string_view name, double bytes, std::string_view group = "0") {
  return fmt::format(R"("grid": [8, 1, 1], "block": [512, 1, 1], "Collective name": "{}", "In msg nelems": {:.0f},)"
                     R"( "dtype": "Byte", "Process Group Name": "{}")",
                     name, bytes, group);
}

class TraceRanks : public testing::Test {
 protected:
  /// One step: 10 ms of computing, and a collective that was recorded with a long wait.
  void write_step(const std::string& file, std::string_view collective, double bytes, bool overlaps = false) {
    TraceText text;
    text.call("cudaLaunchKernel", 0);
    text.work("kernel", "ncclDevKernel", overlaps ? 9 : 7, 10, 90'000, nccl_arguments(collective, bytes));
    text.call("cudaLaunchKernel", 2);
    text.work("kernel", "compute", 7, overlaps ? 10 : 90'010, 10'000, R"("grid": [64, 1, 1], "block": [1024, 1, 1])");
    workspace.write(file, text.json(on_h100));
  }

  Json run(const std::string& scenario, const std::vector<std::string>& options = {}, int exit_code = 0) {
    outcome = workspace.run_scenario(scenario, options);
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
    return workspace.summary();
  }

  double step_seconds(const std::string& scenario, const std::vector<std::string>& options = {}) {
    return run(scenario, options).number("/tenants/job/steps/mean_seconds");
  }

  const Workspace workspace;
  Outcome outcome;
};

TEST_F(TraceRanks, TakeEveryGpuOfUnlikeNodesBeforeTheyShareOne) {
  write_step("a.json", "allreduce", gradient_bytes);
  const Json summary = run("nodes: [{gpu: {count: 3}}, {}]\ntenants: {job: {trace: a.json, ranks: 4}}");
  for (int rank = 0; rank < 4; ++rank) {
    EXPECT_EQ(summary.number(fmt::format("/tenants/job/ranks/{}/node", rank)), rank / 3);
    EXPECT_EQ(summary.number(fmt::format("/tenants/job/ranks/{}/gpus/0", rank)), rank % 3);
  }
}

TEST_F(TraceRanks, NoRankOfAnUnevenAllToAllIdlesForAPeerThatGetsNothing) {
  const std::string_view splits[] = {"0, 0, 0, 1", "0, 0, 1, 0", "0, 1, 0, 0", "1, 0, 0, 0"};
  for (int rank = 0; rank < 4; ++rank) {
    TraceText text;
    text.call("cudaLaunchKernel", 0);
    text.work("kernel", "ncclDevKernel", 7, 10, 90'000,
              nccl_arguments("all_to_allv", gradient_bytes) +
                  fmt::format(R"(, "Group size": 4, "In split size": "[{}]")", splits[rank]));
    workspace.write(fmt::format("{}.json", rank), text.json(on_h100));
  }
  EXPECT_NEAR(
      step_seconds("nodes: 4\nnetwork: {bandwidth: 10GB/s}\ntenants: {job: {trace: [0.json, 1.json, 2.json, 3.json]}}"),
      gradient_bytes / 10e9, 0.0001);
  EXPECT_EQ(workspace.summary().number("/tenants/job/ranks/1/sent_bytes"), gradient_bytes);
}

TEST_F(TraceRanks, CollectivesTakeWhatTheirBytesDoOnTheLinks) {
  const std::string scenario = "nodes: 4\nnetwork: {bandwidth: 10GB/s}\ntenants: {job: {trace: a.json, ranks: 4}}";
  for (const auto& [name, share] : {std::pair{"allreduce", 1.5},
                                    {"_allgather_base", 0.75},
                                    {"reduce_scatter", 0.75},
                                    {"broadcast", 1.0},
                                    {"reduce", 1.0},
                                    {"all_to_all", 0.75}}) {
    write_step("a.json", name, gradient_bytes);
    EXPECT_NEAR(step_seconds(scenario), 0.010 + share * gradient_bytes / 10e9, 0.0001) << name;
    const Json summary = workspace.summary();
    EXPECT_NEAR(summary.number("/tenants/job/ranks/1/sent_bytes"), share * gradient_bytes, 1) << name;
    EXPECT_NEAR(summary.number("/nodes/1/communication_seconds"), share * gradient_bytes / 10e9, 0.0001) << name;
  }
}

TEST_F(TraceRanks, AllReduceOverNvlinkIsNearNcclsOnEightGpus) {
  const std::string scenario =
      "cpu: {cores: 8}\ngpu: {count: 8}\nnetwork: {gpu_link: nvlink}\ntenants: {job: {trace: a.json, ranks: 8}}";
  for (const double bytes : {4.0, 1e9}) {
    write_step("a.json", "allreduce", bytes);
    const double expected = 35e-6 + 1.75 * bytes / 235e9;
    EXPECT_NEAR(step_seconds(scenario) - 0.010, expected, 10e-6 + 0.01 * expected);
  }
}

TEST_F(TraceRanks, CollectivesOverlapWithOtherStreams) {
  write_step("a.json", "allreduce", gradient_bytes, true);
  const std::string scenario = "nodes: 2\ntenants: {job: {trace: a.json, ranks: 2}}";
  EXPECT_NEAR(step_seconds(scenario, {"--set", "network.bandwidth=20GB/s"}), 0.010, 0.0001);
  EXPECT_LT(workspace.summary().number("/tenants/job/ranks/0/communication_seconds"), 0.0001);
  EXPECT_NEAR(step_seconds(scenario, {"--set", "network.bandwidth=5GB/s"}), 0.020, 0.0001);
  EXPECT_NEAR(workspace.summary().number("/tenants/job/ranks/0/communication_seconds"), 0.010, 0.0001);
}

TEST_F(TraceRanks, OneSlowedRankSlowsItsPeers) {
  write_step("a.json", "allreduce", 4);
  const std::string job = "duration: 200ms\nnodes: 3\ntenants:\n  job: {trace: a.json, ranks: 3}\n";
  EXPECT_NEAR(step_seconds(job, {"--set", "events=[{at: 0s, node: 1, action: slow, factor: 3}]"}), 0.030, 0.0002);
  EXPECT_NEAR(workspace.summary().number("/nodes/0/compute_to_communication"), 0.5, 0.1);
  EXPECT_GT(workspace.summary().number("/load_imbalance"), 0.5);

  const Json shared = run(job + "  neighbour: {trace: $SOURCE/reference/h100/traces/matmul_fp32.json.gz, node: 1}");
  EXPECT_NEAR(shared.number("/tenants/job/slowdown"), 2.2, 0.3);
  EXPECT_GT(shared.number("/tenants/job/ranks/0/communication_seconds"), 0.08);
}

TEST_F(TraceRanks, OneFileListedSeveralTimesIsSoManyRanks) {
  write_step("a.json", "allreduce", gradient_bytes);
  workspace.write("a.json", workspace.read("a.json").insert(1, R"("distributedInfo": {"rank": 0, "world_size": 2},)"));
  EXPECT_EQ(step_seconds("nodes: 3\ntenants: {job: {trace: [a.json, a.json, a.json]}}"),
            step_seconds("nodes: 3\ntenants: {job: {trace: a.json, ranks: 3}}"));
  outcome = workspace.run_scenario("tenants: {job: {trace: [a.json, a.json], replicas: 1000}}");
  EXPECT_TRUE(contains(outcome.err, "with their replicas and ranks, at most 1024 tenants fit"));
}

TEST_F(TraceRanks, SaysWhenRanksHaveTooFewCores) {
  write_step("a.json", "allreduce", 4);
  run("cpu: {cores: 2}\ngpu: {count: 3}\ntenants: {job: {trace: a.json, ranks: 3}}");
  EXPECT_TRUE(contains(outcome.err, "3 ranks of \"job\" are on node 0 and have fewer cores"));
}

TEST_F(TraceRanks, APreemptedRankHoldsItsTransfersUp) {
  write_step("a.json", "allreduce", 500e6, true);
  const Json shared = run(R"(
    duration: 500ms
    nodes: 2
    tenants:
      job: {trace: a.json, ranks: 2}
      neighbour: {trace: $SOURCE/reference/h100/traces/matmul_fp32.json.gz, node: 1})");
  // The transfer is nearly all of its step, and it has the GPU for a little over half of the time.
  EXPECT_NEAR(shared.number("/tenants/job/slowdown"), 1.85, 0.2);
}

TEST_F(TraceRanks, AFailedNodeEndsOnlyItsJob) {
  write_step("a.json", "allreduce", gradient_bytes);
  const Json summary = run(R"(
    nodes: 4
    events: [{at: 3ms, node: 1, action: fail}]
    tenants: {job: {trace: a.json, ranks: 2, node: 0-1}, other: {trace: a.json, ranks: 2, node: 2-3}})",
                           {}, 1);
  EXPECT_EQ(summary.text("/tenants/job/cause"), "rank 1: its node 1 was down at 3 ms");
  EXPECT_EQ(summary.text("/tenants/other/status"), "finished");
}

TEST_F(TraceRanks, NamesWhoWaitsInADeadlock) {
  for (const bool is_first : {true, false}) {
    TraceText text;
    for (const int call : {0, 1}) {
      const std::string arguments = nccl_arguments("allreduce", 64, (call == 0) == is_first ? "a" : "b");
      text.call("cudaLaunchKernel", call).work("kernel", "ncclDevKernel", 7, 10 + 10 * call, 5, arguments);
    }
    workspace.write(is_first ? "a.json" : "b.json", text.json());
  }
  const std::string scenario = "tenants: {job: {trace: [a.json, b.json]}}";
  const std::string waits =
      "\n  rank 0 waits in an all-reduce of 64 B for rank 1\n  rank 1 waits in an all-reduce of 64 B for rank 0";
  EXPECT_TRUE(contains(run(scenario, {"--set", "nodes=2"}, 1).text("/tenants/job/cause"), waits));
  EXPECT_TRUE(contains(run(scenario, {"--set", "gpu.time_slice=1s"}, 1).text("/tenants/job/cause"),
                       "timed out after 10 minutes" + waits));
  EXPECT_TRUE(contains(outcome.err, "the 2 ranks of \"job\" share 1 GPU"));
}

TEST_F(TraceRanks, ReplaysPyTorchsTracesOfEveryKindOfCollective) {
  const std::string scenario = R"(
    duration: 30ms
    gpu: {count: 4}
    tenants:
      job:
        gpus: [3, 1, 2]
        trace: [$SOURCE/reference/h100/ranks/collectives_rank2.json.gz, $SOURCE/reference/h100/ranks/collectives_rank0.json.gz,
                $SOURCE/reference/h100/ranks/collectives_rank1.json.gz])";
  const Json summary = run(scenario);
  EXPECT_GT(summary.number("/tenants/job/steps/count"), 6);
  EXPECT_EQ(summary.number("/tenants/job/ranks/0/gpus/0"), 3);
  EXPECT_EQ(summary.number("/tenants/job/ranks/2/gpus/0"), 2);
  EXPECT_FALSE(contains(outcome.err, "of its collectives"));

  outcome = workspace.gpuvp({"inspect", "--json", source_path("reference/h100/ranks/collectives_rank2.json.gz")});
  const Json inspected(outcome.out);
  EXPECT_EQ(inspected.number("/rank"), 2);
  EXPECT_EQ(inspected.text("/replayed/collectives/1/kind"), "all-gather");
  EXPECT_EQ(inspected.number("/replayed/collectives/1/bytes"), 2 * 6000 * 4);
}

TEST_F(TraceRanks, CopiesBetweenGpusUseTheLinkThatTheScenarioGives) {
  TraceText text;
  text.call("cudaMemcpyPeerAsync", 0).work("gpu_memcpy", "Memcpy PtoP", 7, 10, 50'000, R"("bytes": 100000000)");
  workspace.write("a.json", text.json(on_h100));
  const std::string scenario = "gpu: {count: 2}\ntenants: {job: {trace: a.json}}";
  EXPECT_NEAR(step_seconds(scenario), 0.050, 0.0001);
  EXPECT_NEAR(step_seconds(scenario, {"--set", "network.gpu_link.bandwidth=100GB/s"}), 0.001, 0.0001);
  EXPECT_FALSE(contains(outcome.err, "network is not used"));
}

TEST_F(TraceRanks, TheExampleShowsOneNeighbourSlowingEightRanks) {
  outcome = workspace.gpuvp({"run", source_path("apps/examples/traces/data_parallel.yaml"), "--set", "duration=400ms"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_GT(workspace.summary().number("/tenants/training/slowdown"), 1.2);
}

}  // namespace
}  // namespace gpuvp::tests
