#include <fmt/core.h>
#include <gtest/gtest.h>

#include <sstream>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

using Words = std::vector<std::string>;
const std::string program = "tests/apps/programs/multicore.cpp";

class Multicore : public testing::Test {
 protected:
  /// `cpu` is the inside of the scenario's map.
  Outcome run(const std::string& cpu, const Words& arguments, const std::string& source = program) const {
    const Outcome outcome = workspace.run_program(source, arguments, {"--set", "cpu={" + cpu + "}"});
    EXPECT_EQ(outcome.exit_code, 0) << cpu << '\n' << outcome.out << outcome.err;
    return outcome;
  }

  std::vector<double> numbers(const std::string& cpu, const Words& arguments,
                              const std::string& source = program) const {
    std::istringstream text(run(cpu, arguments, source).out);
    std::vector<double> found;
    for (double number = 0; text >> number;) found.push_back(number);
    return found;
  }

  std::string worst_line(const std::string& key) const {
    return workspace.summary().text("/tenants/main/contended_lines/0/" + key);
  }

  static std::string computing_tenant(const std::string& name, int milliseconds, const std::string& more = "") {
    return fmt::format("  {}: {{program: \"$SOURCE/{}\", args: [compute, {}]{}}}\n", name, program, milliseconds, more);
  }

  Workspace workspace;
};

TEST_F(Multicore, AdjacentCountersAreSlowerThanPaddedOnesWhateverTheQuantum) {
  struct Case {
    std::string kind, quantum, name, function;
  };
  for (const Case& each :
       {Case{"plain", "4us", "plain_counters", "count_plainly"}, Case{"stores", "10ms", "plain_counters", "only_store"},
        Case{"atomic", "1ms", "atomic_counters", "count_atomically"}, Case{"heap", "333ns", "heap", "count_plainly"}}) {
    SCOPED_TRACE(each.kind);
    const std::vector<double> times = numbers("caches: true, quantum: " + each.quantum, {"counters", each.kind, "1"});
    EXPECT_GT(times.at(1), 3 * times.at(0));
    EXPECT_EQ(worst_line("name"), each.name);
    EXPECT_EQ(worst_line("sharing"), "false");
    EXPECT_EQ(worst_line("functions/0"), each.function);
    EXPECT_EQ(workspace.summary().size("/tenants/main/contended_lines/0/cores"), 4U);
  }
}

TEST_F(Multicore, OneCounterForAllIsTrueSharing) {
  const Outcome outcome = run("caches: true", {"counters", "atomic", "0"});
  EXPECT_EQ(worst_line("sharing"), "true");
  EXPECT_TRUE(contains(outcome.err, "main: true sharing of atomic_counters ("));
  EXPECT_TRUE(contains(outcome.err, "coherence misses"));
  EXPECT_GT(workspace.summary().number("/cores/3/coherence_misses"), 10'000);
}

TEST_F(Multicore, ShortLinesOrNoCachesLeaveNothingToFightOver) {
  for (const char* cpu : {"caches: false", "caches: {line: 16B}"}) {
    const std::vector<double> times = numbers(cpu, {"counters", "plain", "2"});
    EXPECT_NEAR(times.at(1) / times.at(0), 1, 0.2) << cpu;
    EXPECT_FALSE(workspace.summary().has("/tenants/main/contended_lines/0"));
  }
}

TEST_F(Multicore, ASweepShowsEachCachesSizeAndLatency) {
  const std::vector<double> times = numbers(
      "clock: 1GHz, caches: {l1: {size: 16KiB, ways: 4, latency: 2ns}, "
      "l2: {size: 192KiB, ways: 8, latency: 17ns}, memory: {latency: 130ns}}",
      {"chase", "4", "16", "20", "192", "216", "1024"});
  const std::vector<double> latencies{2, 2, 17, 17, 130, 130};
  ASSERT_EQ(times.size(), latencies.size());
  // The load's own cycle is 1 ns.
  for (std::size_t i = 0; i < times.size(); ++i) EXPECT_NEAR(times[i], 1 + latencies[i], 0.2) << i;
}

TEST_F(Multicore, ADetailCanBeSetOnCachesThatAreJustOn) {
  const Outcome outcome = workspace.run_program(program, {"chase", "20"},
                                                {"--set", "cpu.caches=true", "--set", "cpu.caches.l1.size=16KiB"});
  EXPECT_TRUE(outcome.out.starts_with("10.4")) << outcome.out << outcome.err;
}

TEST_F(Multicore, CoresShareTheBandwidthOfTheBusAndOfMemory) {
  for (const std::string part : {"bus", "memory"}) {
    const std::vector<double> rates =
        numbers("cores: 8, caches: {" + part + ": {bandwidth: 2GB/s}}", {"stream", "1", "2", "8"});
    EXPECT_GT(rates.at(1), 1.75 * rates.at(0));
    EXPECT_NEAR(rates.at(2), 2, 0.05);
    EXPECT_GT(workspace.summary().number("/cores/7/" + part + "_wait_seconds"), 1e-3);
  }
}

TEST_F(Multicore, DmiChangesNoFigureOfTheCaches) {
  run("caches: true", {"race_free"});
  const std::string with_dmi = workspace.read("gpuvp-results/summary.json");
  run("caches: true, dmi: false", {"race_free"});
  EXPECT_EQ(workspace.read("gpuvp-results/summary.json"), with_dmi);
}

TEST_F(Multicore, ARaceFreeProgramPrintsTheSameOnEveryMachine) {
  const std::string expected = run("cores: 1", {"race_free"}).out;
  for (const char* cpu : {"cores: 2", "cores: 7", "cores: 64", "cores: 7, quantum: 1ns", "cores: 2, quantum: 7777ns",
                          "cores: 64, quantum: 13ms", "cores: 7, dmi: false", "cores: 1, caches: true",
                          "cores: 2, caches: true, dmi: false", "cores: 7, caches: true, quantum: 37ns",
                          "cores: 64, caches: true", "cores: 2, scheduler: round-robin, time_slice: 11us",
                          "clock: [3GHz, 700MHz, 1GHz], scheduler: priority, switch_cost: 0ns, caches: true"}) {
    EXPECT_EQ(run(cpu, {"race_free"}).out, expected) << cpu;
  }
}

TEST_F(Multicore, NiceValuesCountAsEachSchedulerSays) {
  const auto share_of_the_nice_one = [&](const std::string& scheduler) {
    const std::vector<double> had = numbers("cores: 1, time_slice: 200us, scheduler: " + scheduler, {"shares", "5"});
    return had.at(0) / (had.at(0) + had.at(1));
  };
  EXPECT_NEAR(share_of_the_nice_one("fair"), 0.25, 0.02);
  EXPECT_NEAR(share_of_the_nice_one("priority"), 0, 0.02);
  EXPECT_NEAR(share_of_the_nice_one("round-robin"), 0.5, 0.02);
  EXPECT_TRUE(contains(workspace.summary().text("/notices/0"), "not used by the scheduler \"round-robin\""));
}

TEST_F(Multicore, ARealTimeThreadWakesOnTime) {
  run("", {"priority_calls"});
  EXPECT_LT(numbers("cores: 1", {"real_time"}).at(0), 20e3);
  EXPECT_GT(numbers("cores: 1, scheduler: round-robin", {"real_time"}).at(0), 2e6);
}

TEST_F(Multicore, ATenantOfHigherPriorityTakesTheCore) {
  workspace.run_scenario("cpu: {cores: 2, scheduler: priority}\ntenants:\n" +
                         computing_tenant("low", 8, ", affinity: 1") +
                         computing_tenant("high", 8, ", affinity: 1, priority: 1, start: 1ms"));
  const Json summary = workspace.summary();
  EXPECT_NEAR(summary.number("/tenants/high/slowdown"), 1, 0.01);
  EXPECT_NEAR(summary.number("/tenants/low/slowdown"), 2, 0.01);
  EXPECT_EQ(summary.number("/cores/0/busy_seconds"), 0);
  EXPECT_EQ(summary.size("/notices"), 0U);
}

TEST_F(Multicore, AProgramStartsOnTheFastestCoreAndRunsAtEachOnesSpeed) {
  const std::vector<double> found = numbers("clock: [1GHz, 4GHz, 2GHz]", {"visit_cores"});
  EXPECT_EQ(found.at(0), 1);
  EXPECT_NEAR(found.at(1) / found.at(2), 4, 0.01);
  EXPECT_NEAR(found.at(1) / found.at(3), 2, 0.01);
}

TEST_F(Multicore, AThreadThatSpinsOnTheGpuTakesItsCoreAndOneThatBlocksDoesNot) {
  if (!has_cuda_toolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  const auto slowdown_beside = [&](const std::string& way) {
    workspace.run_scenario(
        fmt::format("cpu: {{cores: 1, time_slice: 200us}}\ntenants:\n"
                    "  gpu: {{program: \"{}\", args: [{}]}}\n{}",
                    build_path("tests/apps/gpu_tenant").string(), way, computing_tenant("host", 1, ", start: 1ms")));
    return workspace.summary().number("/tenants/host/slowdown");
  };
  EXPECT_GT(slowdown_beside("compute"), 1.7);
  EXPECT_GT(workspace.summary().number("/tenants/host/core_wait_seconds_behind/gpu"), 0.7e-3);
  EXPECT_LT(slowdown_beside("compute_blocking"), 1.1);
}

TEST_F(Multicore, TheGpusWritesTakeLinesFromTheCachesAndItsReadsDoNot) {
  if (!has_cuda_toolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  const std::vector<double> times = numbers("caches: true", {}, "tests/apps/programs/gpu_and_caches.cu");
  EXPECT_LT(times.at(1), 15);
  EXPECT_NEAR(times.at(2), 80, 5);
}

TEST_F(Multicore, RefusesAMachineThatCannotBeBuilt) {
  for (const auto& [cpu, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"caches: {l1: {size: 1000B}}", "cpu.caches.l1.size: 1000 bytes do not divide into sets of 8 ways"},
           {"caches: {l2: {ways: 3}}", "cpu.caches.l2: 1048576 bytes do not divide"},
           {"caches: {l1: {size: 0B}}", "Write a size such as 8KiB"},
           {"caches: {l2: {size: 1GiB}}", "must be at most 256 MiB"},
           {"caches: {line: 48B}", "must be a power of two"},
           {"caches: {l3: {size: 8MiB}}", "unknown key \"l3\""},
           {"caches: {memory: {latency: 1s}}", "must be at most 100 us"},
           {"caches: {bus: {bandwidth: 0GB/s}}", "cpu.caches.bus.bandwidth"},
           {"cores: 4, clock: [1GHz, 2GHz]", "the list is 2 long, and cpu.cores is 4"},
           {"clock: []", "this has 0"},
           {"scheduler: round_robin", "Did you mean \"round-robin\"?"},
           {"time_slice: 1us", "leaves nothing of a time slice"}}) {
    const Outcome outcome = workspace.run_scenario("cpu: {" + cpu + "}\ntenants:\n" + computing_tenant("a", 1));
    EXPECT_EQ(outcome.exit_code, 2) << cpu;
    EXPECT_TRUE(contains(outcome.err, cause));
  }
}

}  // namespace
}  // namespace gpuvp::tests
