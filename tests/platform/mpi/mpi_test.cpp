#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

using Settings = std::vector<std::string>;
/// By size.
using Figures = std::map<double, double>;

constexpr double link_bandwidth = 12.32e9, link_latency = 0.98e-6;

Figures figures_in(const std::string& text) {
  Figures figures;
  std::istringstream lines(text);
  for (double size = 0; lines >> size;) lines >> figures[size];
  return figures;
}

class Mpi : public testing::Test {
 protected:
  Outcome run(const std::string& source, int ranks, int nodes, const std::vector<std::string>& arguments,
              Settings settings = {}) const {
    settings.insert(settings.begin(),
                    {"tenants.main.ranks=" + std::to_string(ranks), "nodes=" + std::to_string(nodes)});
    std::vector<std::string> options;
    for (const std::string& setting : settings) options.insert(options.end(), {"--set", setting});
    return workspace.run_program(source, arguments, options);
  }

  Outcome mishap(const std::string& which, const Settings& settings = {}) const {
    return run("tests/platform/mpi/programs/mishaps.c", 3, 3, {which}, settings);
  }

  std::string cause_of(const std::string& which, const Settings& settings = {}) const {
    EXPECT_EQ(mishap(which, settings).exit_code, 125) << which;
    return workspace.summary().text("/tenants/main/cause");
  }

  Figures pattern(int ranks, const std::vector<std::string>& arguments, const Settings& settings = {}) const {
    const Outcome outcome = run("apps/benchmarks/programs/mpi_patterns.cpp", ranks, ranks, arguments, settings);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return figures_in(outcome.out);
  }

  double seconds_of(int ranks, const std::string& name, int bytes, const Settings& settings = {}) const {
    return pattern(ranks, {name, std::to_string(bytes)}, settings).at(bytes) * 1e-6;
  }

  Workspace workspace;
};

TEST_F(Mpi, KeepsTheStandardsPromisesWithEveryAlgorithm) {
  struct Job {
    int ranks, nodes;
    std::string algorithm;
  };
  for (const auto& [ranks, nodes, algorithm] :
       {Job{1, 1, "auto"}, {6, 2, "auto"}, {3, 3, "ring"}, {5, 5, "tree"}, {4, 1, "pairwise"}, {3, 2, "naive"}}) {
    const Outcome outcome = run("tests/platform/mpi/programs/conformance.cpp", ranks, nodes, {},
                                {"tenants.main.collectives=" + algorithm, "cpu.cores=2"});
    EXPECT_EQ(outcome.out, std::to_string(ranks) + " ranks agree\n") << algorithm << outcome.err;
  }
}

TEST_F(Mpi, TakesGpuMemoryAndIsFasterWithGpudirectAndNvlink) {
  if (!has_cuda_toolkit()) GTEST_SKIP() << "built without the CUDA Toolkit";
  const auto microseconds = [&](int nodes, const Settings& settings) {
    const Outcome outcome = run("tests/platform/mpi/programs/device_buffers.cu", 2, nodes, {}, settings);
    EXPECT_EQ(outcome.exit_code, 0) << settings.back() << outcome.err;
    return std::atof(outcome.out.c_str());
  };
  const double on_the_wire = (1 << 20) / link_bandwidth * 1e6, direct = microseconds(2, {"network.gpudirect=true"});
  EXPECT_NEAR(direct, on_the_wire + 8, 4);
  EXPECT_GT(microseconds(2, {"network.gpudirect=false"}), direct + 40) << "1 MiB crosses PCIe twice";
  EXPECT_LT(2 * microseconds(1, {"gpu.count=2", "network.gpu_link=nvlink"}),
            microseconds(1, {"gpu.count=2", "network.gpu_link=pcie"}));
}

/// The figures are from StackHPC's runs of OSU's benchmarks on the CSD3 cluster.
TEST_F(Mpi, MatchesInfinibandAsMeasured) {
  const auto mean_error = [&](const std::string& name, const Figures& measured) {
    const Figures simulated = pattern(2, {name, "1048576"});
    double errors = 0;
    for (const auto& [size, figure] : measured) errors += std::abs(simulated.at(size) / figure - 1);
    return errors / static_cast<double>(measured.size());
  };
  EXPECT_LT(mean_error("latency", {{1, 0.98}, {1024, 1.6}, {32768, 8.21}, {1048576, 91.71}}), 0.1);
  EXPECT_LT(mean_error("bandwidth", {{1, 6.52}, {1024, 4615}, {32768, 11047}, {1048576, 12317}}), 0.1);
}

TEST_F(Mpi, RingAllReduceTakesTheTextbooksTime) {
  constexpr int ranks = 8, bytes = 32 << 20;
  const double textbook = 2 * (ranks - 1) * (link_latency + bytes / (ranks * link_bandwidth));
  EXPECT_NEAR(seconds_of(ranks, "allreduce", bytes) / textbook, 1, 0.05);
}

TEST_F(Mpi, FlowsShareAnOversubscribedSpine) {
  constexpr int bytes = 8 << 20;
  const double alone = bytes / link_bandwidth;
  EXPECT_NEAR(seconds_of(4, "pairs", bytes, {"network.nodes_per_switch=2"}) / alone, 1, 0.02);
  EXPECT_NEAR(seconds_of(4, "pairs", bytes, {"network.nodes_per_switch=2", "network.oversubscription=4"}) / alone, 4,
              0.02);
  EXPECT_NEAR(seconds_of(2, "pairs", bytes, {"network={preset: ethernet, bandwidth: 1GB/s}"}), bytes / 1e9, 150e-6);
}

TEST_F(Mpi, EachNodeHasAHostNameOfItsOwn) {
  const std::string lines = mishap("where").out;
  EXPECT_TRUE(contains(lines, "0 is on node0, node0\n"));
  EXPECT_TRUE(contains(lines, "2 is on node2, node2\n"));
}

TEST_F(Mpi, KeepsTheNamesThatMpi3Removed) { EXPECT_EQ(mishap("old_names").out, "20\n"); }

TEST_F(Mpi, NamesEachRankInADeadlock) {
  EXPECT_EQ(cause_of("send_first"),
            "MPI deadlock: no rank can ever go on\n"
            "  rank 0 waits in MPI_Send for rank 1 to receive its 400000 bytes with tag 7; a message from rank 2 with "
            "tag 7 has arrived, which it does not receive\n"
            "  rank 1 waits in MPI_Send for rank 2 to receive its 400000 bytes with tag 7; a message from rank 0 with "
            "tag 7 has arrived, which it does not receive\n"
            "  rank 2 waits in MPI_Send for rank 0 to receive its 400000 bytes with tag 7; a message from rank 1 with "
            "tag 7 has arrived, which it does not receive");
  const std::string cause = cause_of("wrong_tag");
  EXPECT_TRUE(contains(cause, "rank 0 has ended"));
  EXPECT_TRUE(contains(
      cause, "rank 1 waits in MPI_Recv for a message from any rank with tag 5; a message from rank 0 with tag 4"));
  EXPECT_TRUE(contains(cause, "rank 2 waits in MPI_Barrier for rank 1"));
}

TEST_F(Mpi, NamesWhatAProgramDoesWrong) {
  const std::map<std::string, std::string> causes{
      {"truncated",
       "rank 1: MPI_Sendrecv: message truncated: rank 0 sent 400 bytes with tag 3, and the buffer holds 40"},
      {"other_collective", "calls MPI_Bcast of 8 bytes, root 0"},
      {"other_count", "rank 2 calls MPI_Allreduce of 12 bytes with MPI_SUM"},
      {"left_out", "with MPI_SUM, root 1, and rank 1 ends without calling it"},
      {"unsupported", "MPI_Win_fence is not supported"},
      {"bad_buffer", "that it sends are not all its memory"},
      {"no_such_rank", "MPI_Send: there is no rank 3 in a communicator of 3"},
      {"no_finalize", "rank 1: it ended without calling MPI_Finalize"}};
  for (const auto& [which, cause] : causes) EXPECT_TRUE(contains(cause_of(which), cause));
  EXPECT_EQ(mishap("abort").exit_code, 42);
}

TEST_F(Mpi, AFailedRankOrNodeEndsItsOwnJobOnly) {
  const std::string job = "{program: $SOURCE/tests/platform/mpi/programs/mishaps.c, ranks: 2, ";
  const Outcome outcome =
      workspace.run_scenario("nodes: 3\nevents: [{at: 100us, node: 2, action: fail}]\ntenants:\n  crashing: " + job +
                             "args: crash, node: 0-1}\n  stranded: " + job +
                             "args: compute, node: 1-2}\n  sound: " + job + "args: compute, node: 0-1}\n");
  EXPECT_EQ(outcome.exit_code, 1);
  const Json summary = workspace.summary();
  EXPECT_TRUE(contains(summary.text("/tenants/crashing/cause"), "rank 1: segmentation fault"));
  EXPECT_EQ(summary.text("/tenants/stranded/cause"), "rank 1: its node 2 was down at 100 us");
  EXPECT_EQ(summary.text("/tenants/sound/status"), "finished");
  EXPECT_EQ(summary.text("/nodes/2/state"), "failed");
}

TEST_F(Mpi, AJobThatHandlesErrorsOutlivesANode) {
  const Outcome outcome =
      mishap("survive", {"events=[{at: 1ms, node: 1, action: fail}]", "network.failure_detection=2ms"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "1 lost\n2 answered\n");
  EXPECT_GT(workspace.summary().number("/tenants/main/ranks/0/communication_seconds"), 2.9e-3);
  EXPECT_TRUE(workspace.summary().has("/tenants/main/ranks/1/lost"));
}

TEST_F(Mpi, ShowsNodesThatAreSlowOrLate) {
  const Outcome outcome =
      mishap("compute", {"events=[{at: 0s, node: 1, action: slow, factor: 3}, {at: 2ms, node: 2, action: join}]"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_TRUE(contains(outcome.out, " us from 2 ms"));
  const Json summary = workspace.summary();
  EXPECT_NEAR(summary.number("/nodes/1/compute_seconds") / summary.number("/nodes/0/compute_seconds"), 3, 0.05);
  EXPECT_NEAR(summary.number("/load_imbalance"), 3 / (5.0 / 3) - 1, 0.02);
  EXPECT_NEAR(summary.number("/nodes/0/compute_to_communication"), 0.5, 0.02);

  // The rows over time add up to the whole.
  std::istringstream rows(workspace.read("gpuvp-results/nodes.csv"));
  std::string row;
  std::getline(rows, row);
  EXPECT_TRUE(row.starts_with("start_seconds,end_seconds,node,core_utilization,"));
  double busy = 0;
  int count = 0;
  for (; std::getline(rows, row); ++count) {
    std::ranges::replace(row, ',', ' ');
    double start = 0, end = 0, node = 0, utilization = 0;
    std::istringstream(row) >> start >> end >> node >> utilization;
    if (node == 2) busy += (end - start) * utilization;
  }
  EXPECT_GE(count, 300);
  EXPECT_LE(count, 600);
  EXPECT_NEAR(busy / summary.number("/simulated_seconds"), summary.number("/nodes/2/core_utilization"), 1e-5);
}

TEST_F(Mpi, GivesTheSameBytesEveryTime) {
  const auto results = [&] {
    pattern(5, {"halo", "20000", "10"});
    return workspace.read("gpuvp-results/summary.json") + workspace.read("gpuvp-results/timeline.json") +
           workspace.read("gpuvp-results/nodes.csv");
  };
  EXPECT_TRUE(results() == results());
}

}  // namespace
}  // namespace gpuvp::tests
