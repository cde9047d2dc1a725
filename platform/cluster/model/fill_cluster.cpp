#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/random.h"
#include "platform/cluster/model/capacity.h"
#include "platform/cluster/model/placement.h"
#include "platform/cluster/model/runs.h"
#include "platform/cluster/model/usage_meter.h"

namespace gpuvp::platform::cluster {
namespace {

constexpr std::size_t most_jobs_drawn = 10'000'000;

void shuffle(std::vector<std::uint32_t>& items, RandomStream& random) {
  for (std::size_t count = items.size(); count > 1; --count) std::swap(items[count - 1], items[random.below(count)]);
}

/// The numbers of the nodes with GPUs, in the order that breaks ties.
std::vector<std::uint32_t> shuffled_gpu_nodes(const Study& study) {
  std::vector<std::uint32_t> numbers;
  for (std::uint32_t node = 0; node < study.nodes.size(); ++node) {
    if (study.nodes[node].gpus > 0) numbers.push_back(node);
  }
  if (numbers.empty()) throw InputError("jobs.fill is a share of the GPUs, and no node has one. Leave the key out");
  RandomStream random(study.seed, "nodes");
  shuffle(numbers, random);
  return numbers;
}

/// In thousandths. A job that never fits asks for nothing, or one such job could use up the whole fill.
double requested_gpus(const Shape& shape, Capacity& capacity) {
  if (!capacity.holds(shape)) return 0;
  const Request& request = shape.request;
  const double share = request.mig == none ? request.gpu_share : shape.least.gpu_share;
  return share * request.gpus * request.parts;
}

/// The log shuffled, and then cut short or added to at random until it asks for `target` thousandths of a GPU.
std::vector<JobId> draw_jobs(const Workload& workload, Capacity& capacity, double target) {
  RandomStream random(workload.study().seed, "jobs");
  std::vector<JobId> jobs(workload.size());
  std::iota(jobs.begin(), jobs.end(), 0);
  shuffle(jobs, random);
  const auto request_of = [&](JobId job) { return requested_gpus(workload.shape(job), capacity); };
  double requested = 0;
  for (const JobId job : jobs) requested += request_of(job);
  if (requested == 0) return jobs;
  if (requested > target) {
    for (; requested > target; jobs.pop_back()) requested -= request_of(jobs.back());
    return jobs;
  }
  if (target / requested * workload.size() > most_jobs_drawn) {
    throw InputError(fmt::format("jobs.fill would take more than {} jobs of this log. Lower it", most_jobs_drawn));
  }
  while (true) {
    const auto job = static_cast<JobId>(random.below(workload.size()));
    requested += request_of(job);
    if (requested > target) return jobs;
    jobs.push_back(job);
  }
}

Allocation renumbered(Allocation allocation, std::span<const std::uint32_t> numbers) {
  for (Allocation::OnNode& held : allocation.nodes) held.node = numbers[held.node];
  for (Allocation::OnGpu& held : allocation.gpus) held.node = numbers[held.node];
  std::ranges::sort(allocation.nodes, {}, &Allocation::OnNode::node);
  std::ranges::sort(allocation.gpus, {}, [](const Allocation::OnGpu& held) { return std::pair(held.node, held.gpu); });
  return allocation;
}

}  // namespace

Outcome fill_cluster(const Workload& workload, Slowdowns& slowdowns, const ScheduleHooks& hooks) {
  const Study& study = workload.study();
  const std::vector<std::uint32_t> numbers = shuffled_gpu_nodes(study);
  std::vector<Node> nodes;
  for (const std::uint32_t number : numbers) nodes.push_back(study.nodes[number]);
  Capacity capacity(workload, nodes);
  Cluster cluster(workload, nodes, slowdowns);
  UsageMeter meter(workload, cluster);
  const std::unique_ptr<Placement> placement = make_placement({workload, cluster, slowdowns});
  const std::vector<JobId> jobs =
      draw_jobs(workload, capacity, std::round(*study.fill * static_cast<double>(cluster.free().free_gpus())));

  Outcome outcome;
  if (nodes.size() < study.nodes.size()) {
    outcome.notices.push_back(
        fmt::format("jobs.fill leaves out the nodes with no GPU, {} of them", study.nodes.size() - nodes.size()));
  }
  const std::size_t jobs_per_sample = divide_up(jobs.size(), Outcome::most_samples);
  double requested = 0;
  for (const JobId job : jobs) {
    outcome.cut_short = hooks.stop != nullptr && *hooks.stop;
    if (outcome.cut_short) break;
    const Shape& shape = workload.shape(job);
    JobOutcome& row = outcome.jobs.emplace_back(JobOutcome{workload.index_in_log(job), JobStatus::skipped});
    if (!capacity.holds(shape)) {
      capacity.refuse(shape, row, outcome.reasons);
    } else if (std::optional<Allocation> allocation = placement->place(job, shape, cluster.free())) {
      cluster.occupy(job, *allocation);
      row.status = JobStatus::running;
      row.allocation = renumbered(std::move(*allocation), numbers);
    }
    requested += requested_gpus(shape, capacity);
    if ((jobs.size() - outcome.jobs.size()) % jobs_per_sample == 0) {
      outcome.samples.push_back({.requested_gpus = requested / whole, .usage = meter.read(0)});
    }
  }
  outcome.usage = meter.read(0);
  return outcome;
}

}  // namespace gpuvp::platform::cluster
