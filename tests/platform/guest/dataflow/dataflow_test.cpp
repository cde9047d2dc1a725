#include <gtest/gtest.h>

#include <random>

#include "tests/support/errors.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

using Settings = std::vector<std::string>;

constexpr int items = 64, tasks = 4 * items;

std::vector<std::string> as_options(const Settings& settings) {
  std::vector<std::string> options;
  for (const std::string& setting : settings) options.insert(options.end(), {"--set", setting});
  return options;
}

std::string event(const std::string& what, int microseconds, int node) {
  return "{at: " + std::to_string(microseconds) + "us, node: " + std::to_string(node) + ", action: " + what + "}";
}

class Dataflow : public testing::Test {
 protected:
  /// On nodes without a GPU.
  Outcome run(int ranks, const std::vector<std::string>& arguments, Settings settings = {}) const {
    settings.insert(settings.begin(), {"tenants.main.ranks=" + std::to_string(ranks), "nodes=" + std::to_string(ranks),
                                       "gpu.count=0", "cpu.cores=3"});
    return workspace.run_program("tests/platform/guest/dataflow/diamond.cpp", arguments, as_options(settings));
  }

  /// Checks that the output is complete and right.
  Json diamond(const std::string& mapping, int ranks, const Settings& settings = {}, int capacity = 32,
               int runs = 1) const {
    const Outcome outcome =
        run(ranks, {mapping, std::to_string(items), std::to_string(runs), std::to_string(capacity)}, settings);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    Json report(outcome.out);
    EXPECT_EQ(report.number("/wrong"), 0);
    double done = 0;
    for (int rank = 0; rank < ranks; ++rank) done += report.number("/ranks/" + std::to_string(rank) + "/tasks");
    EXPECT_EQ(done, tasks);
    return report;
  }

  Workspace workspace;
};

TEST_F(Dataflow, RunsAgainAndAgainOnOneCoreWithChannelsOfOneItem) {
  // One item may be in each of the three channels on the way.
  EXPECT_LE(diamond("two-level", 1, {"cpu.cores=1"}, 1, 3).number("/most_ahead"), 3);
}

TEST_F(Dataflow, TheDynamicMappingsMoveWorkAwayFromASlowedNode) {
  const Settings slowed{"events=[" + event("slow, factor: 6", 800, 1) + "]"};
  const double fixed = diamond("static", 2, slowed).number("/seconds");
  for (const std::string mapping : {"central", "two-level"})
    EXPECT_LT(diamond(mapping, 2, slowed).number("/seconds"), 0.5 * fixed) << mapping;
}

TEST_F(Dataflow, TheSlowedNodeHasTheLoadThoughOneOfItsThreadsWaitsInMpi) {
  diamond("static", 3, {"events=[" + event("slow, factor: 10", 0, 2) + "]"});
  const Json summary = workspace.summary();
  EXPECT_GT(summary.number("/nodes/2/load"), 2 * summary.number("/nodes/0/load"));
  EXPECT_GT(summary.number("/nodes/2/compute_to_communication"), 4);
}

TEST_F(Dataflow, ALateNodeGetsWorkAndOnlyTheStaticMappingWaitsForIt) {
  const Settings late{"events=[" + event("join", 2000, 1) + "]"};
  const Json fixed = diamond("static", 2, late), dynamic = diamond("two-level", 2, late);
  EXPECT_EQ(fixed.number("/ranks/1/tasks"), 3 * items / 2);
  EXPECT_GT(dynamic.number("/ranks/1/tasks"), 30);
  EXPECT_LT(dynamic.number("/seconds"), fixed.number("/seconds"));
  EXPECT_EQ(diamond("central", 2, {"events=[" + event("join", 50'000, 1) + "]"}).number("/ranks/1/tasks"), 0);
}

TEST_F(Dataflow, LostTasksRunAgainWheneverNodesFail) {
  std::mt19937 random(7);
  double lost = 0;
  for (const std::string mapping : {"central", "two-level", "central", "two-level"}) {
    const int first = 300 + random() % 1700, second = first + random() % 3000;
    const std::string events = "events=[" + event("fail", first, 1) + ", " + event("fail", second, 2) + "]";
    SCOPED_TRACE(mapping + " " + events);
    const Json report = diamond(mapping, 3, {events});
    EXPECT_EQ(report.number("/ranks/1/failed"), 1);
    lost += report.number("/ranks/1/lost");
  }
  EXPECT_GE(lost, 4);
}

TEST_F(Dataflow, NamesTheFailuresThatItCannotOutlive) {
  const Outcome fixed = run(2, {"static", "64", "1", "32"}, {"events=[" + event("fail", 1000, 1) + "]"});
  EXPECT_EQ(fixed.exit_code, 1);
  EXPECT_TRUE(contains(fixed.err, "the node of rank 1 has failed, and the static mapping has no other place"));
  const Outcome headless = run(2, {"central", "64", "1", "32"}, {"events=[" + event("fail", 1000, 0) + "]"});
  EXPECT_EQ(headless.exit_code, 1);
  EXPECT_TRUE(contains(headless.err, "the node of rank 0 has failed"));
}

TEST_F(Dataflow, NamesAProgramsMistakes) {
  struct Mistake {
    std::string name;
    int ranks;
    std::string message;
  };
  for (const auto& [name, ranks, message] : {
           Mistake{"mapping", 1, "unknown mapping \"dynamic\". There are static, central and two-level"},
           {"throw", 1, "component \"doubled\" failed at item 2: no such value"},
           {"no-gpu", 1, "has only a GPU implementation, and none of its ranks has a GPU"},
           {"empty", 1, "component \"doubled\" has no implementation"},
           {"capacity", 1, "has a capacity of 0"},
           {"rank", 1, "names rank 2, and the job has ranks 0 to 0"},
           {"huge", 1, "an item has at most 2 GB"},
           {"unlike", 2, "rank 1 has built another graph than rank 0"},
           {"no-serve", 2, "rank 1 has not called serve()"},
       }) {
    const Outcome outcome = run(ranks, {name});
    EXPECT_EQ(outcome.exit_code, 1) << name;
    EXPECT_TRUE(contains(outcome.err, message));
  }
}

}  // namespace
}  // namespace gpuvp::tests
