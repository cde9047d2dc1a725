#include "platform/cluster/model/schedule.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "platform/scenario/gpu_description.h"

namespace gpuvp::tests {
namespace {

using namespace platform::cluster;
using Seconds = std::vector<double>;

constexpr std::uint32_t heavy = 0;
constexpr std::uint32_t light = 1;
constexpr Request one_gpu{.gpus = 1};
constexpr Request half_a_gpu{.gpus = 1, .gpu_share = 500};

class Scheduling : public testing::Test, SharingModel {
 protected:
  Scheduling() {
    study.gpu_types = {{"a100", platform::builtin_gpu("a100")}, {"other"}};
    study.log.users = {"ann", "bob"};
    study.log.mig_profiles = {"1g.10gb", "3g.40gb", "4g.40gb", "9g.90gb"};
    study.log.gpu_type_lists = {{"Other"}, {"h100", "h200"}};
    study.log.traces.resize(2);
  }

  /// Two heavy jobs take turns; a light one is neither slowed nor in the way.
  std::vector<double> slowdowns(std::span<const Sharer> mix) override {
    std::vector<double> all;
    const auto heavy_jobs = static_cast<double>(std::ranges::count(mix, heavy, &Sharer::trace));
    for (const Sharer& sharer : mix) all.push_back(sharer.trace == heavy ? heavy_jobs : 1);
    return all;
  }

  void add_nodes(std::size_t count, std::uint32_t gpus, std::uint32_t type = 0) {
    study.nodes.resize(study.nodes.size() + count, {"", 64_GiB, 16 * whole, gpus, type});
  }
  Job& add_job(LogTime submit, LogTime run_time, const Request& request) {
    return study.log.jobs.emplace_back(Job{.submit = submit, .run_time = run_time, .request = request});
  }

  const Outcome& run() { return outcome = schedule(study, *this, hooks); }
  Seconds times(LogTime JobOutcome::*field) {
    Seconds all;
    for (const JobOutcome& job : run().jobs) all.push_back(seconds_of(job.*field));
    return all;
  }
  Seconds starts() { return times(&JobOutcome::start); }
  Seconds ends() { return times(&JobOutcome::end); }
  std::uint32_t node_of(std::size_t job) const { return outcome.jobs[job].allocation.nodes.at(0).node; }

  Study study;
  ScheduleHooks hooks;
  Outcome outcome;
};

TEST_F(Scheduling, EachQueueHasItsOrder) {
  add_nodes(1, 2);
  add_job(0s, 10s, one_gpu);
  add_job(1s, 8s, {.gpus = 2});
  add_job(2s, 20s, one_gpu);
  add_job(3s, 7s, one_gpu);
  study.queue = "fifo";
  EXPECT_EQ(starts(), (Seconds{0, 10, 18, 18}));
  study.queue = "backfill";
  EXPECT_EQ(starts(), (Seconds{0, 10, 18, 3}));
  study.queue = "shortest";
  EXPECT_EQ(starts(), (Seconds{0, 10, 18, 3}));
  study.log.jobs[1].time_limit = 30s;
  EXPECT_EQ(starts(), (Seconds{0, 22, 2, 10}));
  study.queue = "backfill";
  study.log.jobs[3].time_limit = 8s;
  EXPECT_EQ(starts(), (Seconds{0, 10, 18, 18}));
}

TEST_F(Scheduling, FairShareServesWhoeverHasUsedLeast) {
  study.queue = "fair-share";
  add_nodes(1, 2);
  for (const std::uint32_t user : {0, 0, 0, 0, 1, 1}) add_job(0s, 10s, one_gpu).user = user;
  EXPECT_EQ(starts(), (Seconds{0, 10, 20, 20, 0, 10}));

  // Ann has used more, but long ago.
  const LogTime later = std::chrono::weeks{10};
  add_job(later, 1s, {.gpus = 2}).user = 1;
  add_job(later + 1s, 1s, {.gpus = 2}).user = 1;
  add_job(later + 1s, 1s, {.gpus = 2}).user = 0;
  EXPECT_EQ(run().jobs.back().start, later + 1s);
}

TEST_F(Scheduling, EachPlacementHasItsChoice) {
  add_nodes(1, 4);
  add_nodes(1, 1);
  add_job(0s, 10s, one_gpu);
  for (const auto& [placement, node] : {std::pair{"first-fit", 0U}, {"best-fit", 1U}, {"interference", 1U}}) {
    study.placement = placement;
    run();
    EXPECT_EQ(node_of(0), node) << placement;
  }
  study.placement = "random";
  int on_the_first = 0;
  for (study.seed = 0; study.seed < 200; ++study.seed) on_the_first += run().jobs[0].allocation.nodes[0].node == 0;
  EXPECT_NEAR(on_the_first, 100, 25);
}

TEST_F(Scheduling, FgdLeavesRoomThatTheLogsJobsCanUse) {
  add_nodes(2, 1);
  add_job(0s, 10s, {.gpus = 1, .gpu_share = 400});
  add_job(1s, 10s, {.gpus = 1, .gpu_share = 300});
  for (int count = 0; count < 10; ++count) add_job(2s, 10s, {.gpus = 1, .gpu_share = 600});
  EXPECT_EQ(starts()[3], 10);
  study.placement = "fgd";
  EXPECT_EQ(starts()[3], 2);
}

TEST_F(Scheduling, SlicesStartOnlyWhereTheCardAllows) {
  add_nodes(1, 1);
  study.queue = "fifo";
  for (const std::uint32_t profile : {1, 2, 2, 0, 0, 0, 0}) add_job(0s, 10s, {.gpus = 1, .mig = profile});
  // The 3g leaves slot 0 to the 4g, which has no other start. No slice starts at the last slot.
  EXPECT_EQ(starts(), (Seconds{0, 0, 10, 10, 10, 10, 20}));
  EXPECT_EQ(outcome.jobs[0].allocation.gpus[0].mig_slots, 0xf0U);
}

TEST_F(Scheduling, ThePolicySaysWhatAFractionTakes) {
  add_nodes(1, 1);
  add_job(0s, 10s, {.gpus = 1, .gpu_share = 200});
  for (const auto& [policy, gpus] : {std::pair{"mps", 0.2}, {"mig", 0.25}, {"exclusive", 1.0}}) {
    study.gpu_types[0].sharing.policy = policy;
    EXPECT_NEAR(run().usage.allocated_gpus, gpus, 1e-9) << policy;
  }
}

TEST_F(Scheduling, AJobThatNeverFitsHasAReasonAndBlocksNobody) {
  study.queue = "fifo";
  add_nodes(2, 1);
  const std::pair<Request, std::string> cases[] = {
      {{.gpus = 2, .mig = 0},
       "it needs 2 GPUs with the MIG profile 1g.10gb on one node, and the most that a node has is 1"},
      {{.gpus = 2, .gpu_share = 100}, "it needs 2 GPUs on one node, and the most that a node has is 1"},
      {{.gpus = 1, .gpu_types = 1}, "it needs a GPU of type h100 or h200, and no node has one"},
      {{.gpus = 1, .mig = 3},
       "it needs a GPU with the MIG profile 9g.90gb, and no node has one. The profiles are those of gpu.model"},
      {{.milli_cpus = 16'500}, "it needs 16.5 CPUs on one node, and the most that a node has is 16 CPUs"},
      {{.memory = 65_GiB},
       "it needs 65 GiB of memory on one node, and the most that a node with its CPUs has is 64 GiB"},
      {{.gpus = 1, .parts = 3}, "it needs 3 nodes at once, and only 2 can hold an equal part of it"},
      {{.milli_cpus = whole, .parts = 33, .parts_share_nodes = true},
       "it needs 33 times 1 CPU at once, and all nodes together have room for 32"}};
  for (const auto& [request, reason] : cases) add_job(0s, 10s, request);
  add_job(0s, 10s, one_gpu);
  EXPECT_EQ(ends().back(), 10);
  for (std::size_t job = 0; job < std::size(cases); ++job) {
    ASSERT_EQ(outcome.jobs[job].status, JobStatus::never_fits);
    EXPECT_EQ(outcome.reasons[outcome.jobs[job].reason], cases[job].second);
  }
}

TEST_F(Scheduling, NodesJoinSlowAndFail) {
  study.queue = "fifo";
  add_nodes(1, 1);
  add_nodes(1, 1, 1);
  add_job(0s, 10s, {.gpus = 1, .gpu_types = 0});
  add_job(1s, 100s, one_gpu);
  add_job(2s, 10s, {.gpus = 1, .parts = 2});
  study.events = {{20s, 1, Event::Action::join},
                  {25s, 1, Event::Action::slow, 2},
                  {50s, 0, Event::Action::fail},
                  {9000s, 1, Event::Action::fail}};
  EXPECT_EQ(ends(), (Seconds{35, 250, 0}));
  EXPECT_EQ(outcome.jobs[1].restarts, 1U);
  EXPECT_EQ(outcome.jobs[1].wait, 0s);
  EXPECT_EQ(outcome.reasons.at(outcome.jobs[2].reason),
            "it needs 2 nodes at once, and only 1 can hold an equal part of it (not counting nodes that have failed)");
  EXPECT_EQ(outcome.end, 250s);
}

TEST_F(Scheduling, SpeedsChangeAsNeighboursComeAndGo) {
  add_nodes(1, 1);
  add_job(0s, 100s, half_a_gpu).trace = heavy;
  add_job(20s, 10s, half_a_gpu).trace = heavy;
  add_job(50s, 10s, half_a_gpu).trace = heavy;
  add_job(80s, 10s, half_a_gpu);
  EXPECT_EQ(ends(), (Seconds{120, 40, 70, 90}));
  EXPECT_EQ(outcome.sharing.mixes, 1U);
  EXPECT_EQ(outcome.sharing.jobs_with_trace, 3U);
  EXPECT_EQ(outcome.sharing.jobs_without_trace, 1U);
  EXPECT_NE(outcome.sharing.assumption, "");
}

TEST_F(Scheduling, InterferenceAvoidsBadPairsAndPacksGoodOnes) {
  add_nodes(2, 1);
  for (const std::uint32_t trace : {heavy, heavy, light}) add_job(0s, 10s, half_a_gpu).trace = trace;
  EXPECT_EQ(ends(), (Seconds{20, 20, 10}));
  study.placement = "interference";
  EXPECT_EQ(ends(), (Seconds{10, 10, 10}));
  study.log.jobs[1].trace = light;
  run();
  EXPECT_EQ(node_of(1), node_of(0));
}

TEST_F(Scheduling, NoJobIsBackfilledThatWouldSlowWhatTheHeadWaitsFor) {
  add_nodes(1, 1);
  add_job(0s, 100s, half_a_gpu).trace = heavy;
  add_job(1s, 10s, one_gpu);
  add_job(2s, 10s, half_a_gpu).trace = heavy;
  add_job(3s, 10s, half_a_gpu).trace = light;
  EXPECT_EQ(starts(), (Seconds{0, 100, 110, 3}));
}

TEST_F(Scheduling, NoJobIsBackfilledThatASlowNodeWouldKeepTooLong) {
  add_nodes(2, 1);
  study.events = {{0s, 1, Event::Action::slow, 3}};
  add_job(0s, 100s, one_gpu);
  add_job(1s, 10s, {.gpus = 1, .parts = 2});
  add_job(2s, 50s, one_gpu);
  add_job(3s, 30s, one_gpu);
  EXPECT_EQ(starts(), (Seconds{0, 100, 130, 3}));
}

TEST_F(Scheduling, UsageIsAMeanOverTimeInABoundedSeries) {
  add_nodes(1, 2);
  const LogTime year = std::chrono::years{1};
  add_job(0s, year, {.milli_cpus = 4 * whole, .gpus = 1, .gpu_share = 600});
  add_job(0s, year, {.gpus = 2});
  run();
  EXPECT_EQ(outcome.end, 2 * year);
  EXPECT_NEAR(outcome.usage.allocated_gpus, 1.3, 1e-9);
  EXPECT_NEAR(outcome.usage.allocated_cpus, 2, 1e-9);
  EXPECT_NEAR(outcome.usage.waiting_jobs, 0.5, 1e-9);
  // Of the 1.4 GPUs that are free, one of the two jobs could use 1, and the other none.
  EXPECT_NEAR(outcome.samples.front().usage.fragmented_gpus, 0.9, 1e-9);
  EXPECT_NEAR(outcome.samples.back().usage.allocated_gpus, 2, 1e-9);
  EXPECT_GT(outcome.samples.size(), Outcome::most_samples / 2);
  EXPECT_LE(outcome.samples.size(), Outcome::most_samples);
}

TEST_F(Scheduling, ARunStopsAtItsDurationOrWhenAsked) {
  add_nodes(1, 1);
  for (const LogTime submit : {0s, 1s, 2s, 15s}) add_job(submit, 10s, one_gpu);
  study.duration = 15s;
  std::vector<JobStatus> statuses;
  for (const JobOutcome& job : run().jobs) statuses.push_back(job.status);
  using enum JobStatus;
  EXPECT_EQ(statuses, (std::vector{finished, running, waiting, not_submitted}));
  EXPECT_EQ(outcome.jobs[2].wait, 13s);

  std::atomic<bool> stop = false;
  hooks = {.stop = &stop, .on_start = [&](std::uint32_t job, LogTime, const Allocation&) { stop = job == 1; }};
  EXPECT_TRUE(run().cut_short);
  EXPECT_EQ(outcome.end, 10s);
}

TEST_F(Scheduling, TimeDoesNotOverflow) {
  add_nodes(1, 1);
  for (int count = 0; count < 400; ++count) add_job(0s, longest_time, one_gpu);
  EXPECT_THROW(run(), InputError);
}

TEST_F(Scheduling, FillDrawsJobsUpToItsShareAndNoneLeaves) {
  add_nodes(1, 0);
  add_nodes(5, 2);
  add_job(0s, 1s, half_a_gpu);
  add_job(0s, 1s, {.gpus = 100});
  study.fill = 1.3;
  const auto count = [&](JobStatus status) { return std::ranges::count(outcome.jobs, status, &JobOutcome::status); };
  EXPECT_EQ(run().usage.allocated_gpus, 10);
  EXPECT_EQ(count(JobStatus::running), 20);
  EXPECT_EQ(count(JobStatus::skipped), 6);
  EXPECT_GT(count(JobStatus::never_fits), 0);
  EXPECT_EQ(outcome.samples.back().requested_gpus, 13);
  std::set<std::uint32_t> nodes;
  for (const JobOutcome& job : outcome.jobs) {
    for (const Allocation::OnGpu& held : job.allocation.gpus) nodes.insert(held.node);
  }
  EXPECT_EQ(nodes, (std::set<std::uint32_t>{1, 2, 3, 4, 5}));

  study.log.jobs.assign(100, study.log.jobs.front());
  study.fill = 0.5;
  EXPECT_EQ(run().jobs.size(), 10U);
}

TEST_F(Scheduling, AnEmptyLogEndsAtOnce) {
  add_nodes(1, 1);
  EXPECT_EQ(run().usage.gpus, 1);
  EXPECT_TRUE(outcome.samples.empty());
}

}  // namespace
}  // namespace gpuvp::tests
