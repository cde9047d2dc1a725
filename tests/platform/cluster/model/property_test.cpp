#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/random.h"
#include "platform/cluster/model/choices.h"
#include "platform/cluster/model/schedule.h"
#include "platform/scenario/gpu_description.h"
#include "tests/platform/cluster/model/checker.h"

namespace gpuvp::tests {
namespace {

using namespace platform::cluster;

/// Each neighbour costs a job something, and some traces more than others.
struct CrowdedSharing final : SharingModel {
  std::vector<double> slowdowns(std::span<const Sharer> mix) override {
    EXPECT_TRUE(asked.emplace(mix.begin(), mix.end()).second) << "a mix was computed twice";
    std::vector<double> all;
    for (const Sharer& sharer : mix) all.push_back(1 + 0.3 * (sharer.trace + 1) * static_cast<double>(mix.size() - 1));
    return all;
  }

  std::set<std::vector<Sharer>> asked;
};

/// Small clusters under heavy load. Times are a few whole seconds, so that much happens at the same moment.
class RandomStudies {
 public:
  explicit RandomStudies(std::uint64_t seed) : random_(seed, "study") { study_.seed = seed; }

  /// With `steady`, each job takes some time, and just that which the log says.
  Study make(bool steady) {
    static const models::GpuDescription a100 = platform::builtin_gpu("a100");
    static const models::GpuDescription t4 = platform::builtin_gpu("t4");
    const std::string policies[] = {"time-slice", "mps", "mig", "exclusive"};
    study_.gpu_types = {{"a100", a100, {policies[below(4)]}}, {"t4", t4, {policies[below(4)]}}};
    for (std::uint32_t count = 2 + below(6); count > 0; --count) {
      study_.nodes.push_back(
          {"", {16_GiB .count << below(3)}, (8 * whole) << below(3), (1U << below(4)) / 2 * 2, below(2)});
    }
    study_.log = {.users = {"a", "b", "c"},
                  .gpu_type_lists = {{"a100"}, {"t4"}, {"t4", "a100"}, {"absent"}},
                  .mig_profiles = {"1g.10gb", "2g.20gb", "3g.40gb", "4g.40gb"},
                  .traces = {{}, {}, {}}};
    for (int count = 0; count < 80; ++count) add_job(steady);
    for (std::uint32_t count = below(2) * below(10); count > 0; --count) {
      const auto action = static_cast<Event::Action>(below(3));
      if (steady && action == Event::Action::slow) continue;
      study_.events.push_back({1s * below(80), below(study_.nodes.size()), action, 1 + 0.5 * below(4)});
    }
    std::ranges::stable_sort(study_.events, {}, &Event::at);
    if (below(5) == 0) study_.duration = 1s * (1 + below(80));
    return study_;
  }

 private:
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_.below(bound)); }

  void add_job(bool steady) {
    Request request{.memory = {1_GiB .count * below(12)}, .milli_cpus = 500 * below(12), .gpus = below(3)};
    const std::uint32_t kind = below(10);
    if (kind < 3) request.gpu_share = 100 * (1 + below(8));
    if (kind == 3 || kind == 4) request.mig = below(4);
    if (kind == 5) request.gpus = 1U << below(5);
    request.parts_share_nodes = kind == 6;
    if (below(5) == 0 || request.parts_share_nodes) request.parts = 2 + below(request.parts_share_nodes ? 8 : 2);
    if (below(5) == 0) request.gpu_types = below(4);
    study_.log.jobs.push_back({.submit = 1s * below(60),
                               .run_time = 1s * (below(15) + (steady ? 1 : 0)),
                               .time_limit = 1s * (below(2) * below(30)),
                               .request = request,
                               .user = below(4) == 0 ? none : below(3),
                               .trace = steady || below(4) == 0 ? none : below(3)});
  }

  RandomStream random_;
  Study study_;
};

struct Played {
  Outcome outcome;
  std::vector<Attempt> attempts;
};

Played play(const Study& study) {
  Played played;
  CrowdedSharing sharing;
  const auto note = [&](std::uint32_t job, LogTime time, const Allocation& allocation) {
    played.attempts.push_back({job, time, allocation});
  };
  played.outcome = schedule(study, sharing, {.on_start = note});
  return played;
}

TEST(ClusterProperties, NothingIsOverCommittedAndEveryJobIsAccountedFor) {
  std::map<JobStatus, int> statuses;
  std::uint32_t restarts = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Study study = RandomStudies(seed).make(false);
    for (const std::string_view queue : queue_names()) {
      for (const std::string_view placement : placement_names()) {
        study.queue = queue;
        study.placement = placement;
        const auto [outcome, attempts] = play(study);
        ASSERT_EQ(check_schedule(study, outcome, attempts), "") << queue << ", " << placement << ", seed " << seed;
        for (const JobOutcome& job : outcome.jobs) {
          ++statuses[job.status];
          restarts += job.restarts;
        }
      }
    }
  }
  EXPECT_EQ(statuses.size(), 5U);
  EXPECT_GT(restarts, 100U);
}

TEST(ClusterProperties, BackfillingNeverDelaysTheHead) {
  int passes = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Study study = RandomStudies(seed).make(true);
    for (const std::string_view placement : placement_names()) {
      study.placement = placement;
      const auto [outcome, attempts] = play(study);
      ASSERT_EQ(check_backfilling(study, outcome, attempts), "") << placement << ", seed " << seed;
      for (std::size_t index = 1; index < attempts.size(); ++index) {
        passes += study.log.jobs[attempts[index].job].submit < study.log.jobs[attempts[index - 1].job].submit ? 1 : 0;
      }
    }
  }
  EXPECT_GT(passes, 1000);
}

TEST(ClusterProperties, TheCheckerFindsFaults) {
  Study study{.log = {.jobs = {{"runs", 0s, 10s, 0s, {.milli_cpus = whole}},
                               {"head", 1s, 10s, 0s, {.milli_cpus = 2 * whole}},
                               {"long", 2s, 50s, 0s, {.milli_cpus = whole}}}},
              .nodes = {{.milli_cpus = 2 * whole}},
              .queue = "fifo"};
  auto [outcome, attempts] = play(study);
  std::swap(attempts[1], attempts[2]);
  attempts[1].start = 2s;
  EXPECT_EQ(check_backfilling(study, outcome, attempts), "job 2: it has delayed job 1");
  EXPECT_EQ(check_schedule(study, outcome, attempts), "job 1: CPUs are over-committed");
}

/// EASY backfilling as the textbooks have it, on one pool of processors. The jobs are in order of submission.
class TextbookBackfill {
 public:
  TextbookBackfill(const std::vector<Job>& jobs, std::uint32_t processors)
      : jobs_(jobs), free_(processors), starts_(jobs.size(), LogTime::max()) {}

  std::vector<LogTime> starts() {
    for (; std::ranges::count(starts_, LogTime::max()) > 0; now_ += 1s) {
      for (std::size_t job = 0; job < jobs_.size(); ++job)
        free_ += starts_[job] == now_ - jobs_[job].run_time ? size(job) : 0;
      start_jobs();
    }
    return starts_;
  }

 private:
  std::uint32_t size(std::size_t job) const { return jobs_[job].request.parts; }

  void start_jobs() {
    std::optional<std::size_t> head;
    for (std::size_t job = 0; job < jobs_.size() && jobs_[job].submit <= now_; ++job) {
      if (starts_[job] != LogTime::max()) continue;
      if (size(job) > free_ && !head) head = job;
      if (size(job) > free_ || (head && !may_pass(job, *head))) continue;
      starts_[job] = now_;
      free_ -= size(job);
    }
  }

  bool may_pass(std::size_t job, std::size_t head) const {
    std::map<LogTime, std::uint32_t> releases;
    for (std::size_t other = 0; other < jobs_.size(); ++other) {
      if (starts_[other] > now_ || starts_[other] + jobs_[other].run_time <= now_) continue;
      releases[starts_[other] + jobs_[other].time_limit] += size(other);
    }
    std::uint32_t then = free_;
    for (const auto& [shadow, processors] : releases) {
      then += processors;
      if (then >= size(head)) return now_ + jobs_[job].time_limit <= shadow || size(job) <= then - size(head);
    }
    return false;
  }

  const std::vector<Job>& jobs_;
  std::uint32_t free_;
  std::vector<LogTime> starts_;
  LogTime now_{};
};

TEST(ClusterProperties, OnAPoolOfProcessorsBackfillIsTheTextbooks) {
  constexpr std::uint32_t processors = 16;
  for (std::uint64_t seed = 0; seed < 90; ++seed) {
    RandomStream random(seed, "pool");
    const std::uint32_t per_node = 1U << (seed % 3 * 2);
    Study study{.nodes = std::vector<Node>(processors / per_node, {.milli_cpus = per_node * whole})};
    for (LogTime submit{}; study.log.jobs.size() < 60; submit += 1s * random.below(5)) {
      const LogTime run_time = 1s * (1 + random.below(20));
      const auto parts = static_cast<std::uint32_t>(1 + random.below(1 + random.below(processors)));
      study.log.jobs.push_back({"",
                                submit,
                                run_time,
                                run_time + 1s * random.below(20),
                                {.milli_cpus = whole, .parts = parts, .parts_share_nodes = true}});
    }
    std::vector<LogTime> starts;
    for (const JobOutcome& job : play(study).outcome.jobs) starts.push_back(job.start);
    ASSERT_TRUE(starts == TextbookBackfill(study.log.jobs, processors).starts()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace gpuvp::tests
