// Schedules a made-up log on 10,000 GPUs: bench_cluster [JOBS [QUEUE [PLACEMENT]]]
// The defaults are a million jobs, backfill and best-fit.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/benchmarks/measuring.h"
#include "base/random.h"
#include "platform/cluster/model/schedule.h"

namespace gpuvp::apps {
namespace {

using namespace platform::cluster;

constexpr std::uint32_t nodes = 1250;
constexpr std::uint32_t gpus_per_node = 8;
constexpr std::uint32_t users = 500;
constexpr double most_seconds = 60;
constexpr Bytes most_memory = 2_GiB;
/// For ten times the jobs. Work that grew with the length of the queue would cost 100 times as much.
constexpr double most_growth = 30;

/// The log names no traces.
struct NoSharing final : SharingModel {
  std::vector<double> slowdowns(std::span<const Sharer> mix) override { return std::vector<double>(mix.size(), 1); }
};

LogTime from_log_seconds(double seconds) { return LogTime{std::llround(seconds * 1e6)}; }

/// By count: 8% with no GPU, 30% fractions, 40% one GPU, 19% two to eight, and 3% gangs of 2 to 32 whole nodes.
/// CPUs and memory vary from job to job, so there are thousands of different requests.
Request random_request(RandomStream& random) {
  const auto between = [&](std::uint32_t least, std::uint32_t most) {
    return least + static_cast<std::uint32_t>(random.below(most - least + 1));
  };
  Request request{.gpus = 1};
  const std::uint32_t percentile = between(0, 99);
  if (percentile < 8) request.gpus = 0;
  if (percentile >= 8 && percentile < 38) request.gpu_share = 50 * between(2, 16);
  if (percentile >= 78) request.gpus = 1U << between(1, 3);
  if (percentile >= 97) request = {.gpus = gpus_per_node, .parts = 1U << std::min(between(1, 5), between(1, 5))};
  if (request.gpus > 0 && between(0, 9) == 0) request.gpu_types = between(0, 1);
  const std::uint32_t size = std::max(1U, request.gpus) * request.gpu_share;
  request.milli_cpus = round_up(std::uint64_t{size} * between(2, 14), whole);
  request.memory = {1_GiB .count * divide_up(std::uint64_t{size} * between(8, 120), whole)};
  return request;
}

/// Jobs arrive at random, and ask for `load` times the GPU time that the cluster has.
Study make_study(std::uint32_t jobs, double load, const std::string& queue, const std::string& placement) {
  Study study{.gpu_types = {{"a100"}, {"h100"}}, .queue = queue, .placement = placement};
  for (std::uint32_t node = 0; node < nodes; ++node) {
    study.nodes.push_back({{}, 1024_GiB, 128 * whole, gpus_per_node, node < nodes / 2 ? 0U : 1U});
  }
  study.log.users.resize(users);
  study.log.gpu_type_lists = {{"a100"}, {"h100"}};

  RandomStream random(1, "log");
  double gpu_seconds = 0;
  for (std::uint32_t index = 0; index < jobs; ++index) {
    // From a minute to a day, as many in each doubling. Users ask for up to five times that, in quarters of an hour.
    const double seconds = std::round(60 * std::pow(24 * 60, random.fraction()));
    const double limit = 900 * std::ceil(seconds * (1 + 4 * random.fraction()) / 900);
    const Request request = random_request(random);
    study.log.jobs.push_back({std::to_string(index), LogTime{}, from_log_seconds(seconds), from_log_seconds(limit),
                              request, static_cast<std::uint32_t>(random.below(users))});
    gpu_seconds += seconds * request.parts * request.gpus * request.gpu_share / whole;
  }
  const double mean_gap = gpu_seconds / (load * nodes * gpus_per_node) / jobs;
  double now = 0;
  for (Job& job : study.log.jobs) job.submit = from_log_seconds(now += random.exponential(mean_gap));
  return study;
}

/// Returns the seconds of processor time.
double measure(std::uint32_t jobs, double load, const std::string& queue, const std::string& placement) {
  const Study study = make_study(jobs, load, queue, placement);
  NoSharing sharing;
  Outcome outcome;
  const double seconds = seconds_for(CLOCK_PROCESS_CPUTIME_ID, [&] { outcome = schedule(study, sharing); });

  if (std::ranges::count(outcome.jobs, JobStatus::finished, &JobOutcome::status) != jobs) {
    throw std::runtime_error("not all jobs have finished");
  }
  double waited = 0;
  for (const JobOutcome& job : outcome.jobs) waited += seconds_of(job.wait);
  double longest_queue = 0;
  for (const Sample& sample : outcome.samples) longest_queue = std::max(longest_queue, sample.usage.waiting_jobs);
  fmt::print("{:>8} jobs at {:>3.0f}% load, {:<10} {:<12} {:6.2f} s; mean wait {:7.0f} s, longest queue {:.0f}\n", jobs,
             100 * load, queue, placement, seconds, waited / jobs, longest_queue);
  return seconds;
}

/// Returns whether the targets are met.
bool compare(std::uint32_t jobs, const std::string& queue, const std::string& placement) {
  const double baseline = measure(jobs, 0.95, "fifo", "first-fit");
  const double seconds = measure(jobs, 0.95, queue, placement);
  const double few_in_overload = measure(jobs / 10, 2, queue, placement);
  const double growth = measure(jobs, 2, queue, placement) / few_in_overload;
  fmt::print("at 95% load: {:.1f} s (at most {}), {:.1f} times fifo with first-fit\n", seconds, most_seconds,
             seconds / baseline);
  fmt::print("in overload, ten times the jobs cost {:.1f} times as much (at most {})\n", growth, most_growth);
  const Bytes peak_memory = usage_so_far().peak_memory;
  fmt::print("peak memory: {} (at most {})\n", to_text(peak_memory), to_text(most_memory));
  return seconds <= most_seconds && growth <= most_growth && peak_memory <= most_memory;
}

}  // namespace
}  // namespace gpuvp::apps

int main(int argc, char** argv) {
  return gpuvp::apps::run_benchmark("bench_cluster", [&] {
    const auto jobs = static_cast<std::uint32_t>(argc > 1 ? std::stoul(argv[1]) : 1'000'000);
    return gpuvp::apps::compare(jobs, argc > 2 ? argv[2] : "backfill", argc > 3 ? argv[3] : "best-fit");
  });
}
