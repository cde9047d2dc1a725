#include "platform/cluster/model/cluster.h"

#include <algorithm>
#include <cmath>

namespace gpuvp::platform::cluster {
namespace {

LogTime stretched(LogTime time, double factor) {
  if (factor == 1) return time;
  const double ticks = static_cast<double>(time.count()) * factor;
  return LogTime{std::llround(std::min(ticks, static_cast<double>(end_of_time.count())))};
}

}  // namespace

Cluster::Cluster(const Workload& workload, std::span<const Node> nodes, Slowdowns& slowdowns)
    : workload_(workload),
      nodes_(nodes),
      slowdowns_(slowdowns),
      free_(nodes),
      slowness_(nodes.size(), 1),
      holdings_(nodes.size()) {
  std::size_t gpus = 0;
  for (const Node& node : nodes) {
    first_gpu_.push_back(gpus);
    gpus += node.gpus;
  }
  residents_.resize(gpus);
}

std::vector<Cluster::ExpectedEnd> Cluster::forecast(JobId job, const Allocation& allocation) {
  add_resident(job, allocation);
  std::vector<ExpectedEnd> ends{{job, expected_end_at(slowdown_of(job, allocation), job, workload_.job(job).run_time)}};
  for (const JobId other : neighbours(job, allocation)) {
    const Run& run = runs_.at(other);
    const double slowdown = slowdown_of(other, run.allocation);
    if (slowdown != run.slowdown) ends.push_back({other, expected_end_at(slowdown, other, work_left(run))});
  }
  remove_resident(job, allocation);
  return ends;
}

std::optional<std::pair<LogTime, JobId>> Cluster::next_end() {
  for (; !ends_.empty(); ends_.pop()) {
    const auto run = runs_.find(ends_.top().second);
    if (run != runs_.end() && run->second.end == ends_.top().first) return ends_.top();
  }
  return std::nullopt;
}

void Cluster::occupy(JobId job, const Allocation& allocation) {
  for (const Allocation::OnNode& held : allocation.nodes) {
    const auto gpus = gpus_on(allocation, held.node);
    free_.change(held.node, [&](NodeState& state) { state.take(workload_.shape(job), held.parts, gpus); });
    note_change(held.node);
  }
  add_resident(job, allocation);
  ++running_jobs_;
}

void Cluster::start(JobId job, Allocation allocation) {
  occupy(job, allocation);
  Run& run = runs_[job] = {std::move(allocation), now_, workload_.job(job).run_time};
  set_speed(job, run, slowdown_of(job, run.allocation));
  for (const JobId other : neighbours(job, run.allocation)) update_speed(other);
}

Allocation Cluster::stop(JobId job) {
  Run run = std::move(runs_.extract(job).mapped());
  for (const Allocation::OnNode& held : run.allocation.nodes) {
    const auto gpus = gpus_on(run.allocation, held.node);
    free_.change(held.node, [&](NodeState& state) { state.release(workload_.shape(job), held.parts, gpus); });
  }
  --running_jobs_;
  remove_holdings(job, run);
  const std::vector<JobId> others = neighbours(job, run.allocation);
  remove_resident(job, run.allocation);
  for (const JobId other : others) update_speed(other);
  return std::move(run.allocation);
}

void Cluster::set_up(std::uint32_t node, bool is_up) {
  free_.set_up(node, is_up);
  note_change(node);
}

void Cluster::set_slowness(std::uint32_t node, double factor) {
  slowness_[node] = factor;
  const std::vector<Holding> before = holdings_[node];
  for (const Holding& holding : before) update_speed(holding.job);
}

void Cluster::add_resident(JobId job, const Allocation& allocation) {
  for (const Allocation::OnGpu& held : allocation.gpus) {
    const std::optional<Slowdowns::Kind> kind = slowdowns_.kind_of(job, nodes_[held.node].gpu_type);
    if (kind) residents_[first_gpu_[held.node] + held.gpu].push_back({job, *kind});
  }
}

void Cluster::remove_resident(JobId job, const Allocation& allocation) {
  if (workload_.job(job).trace == none) return;
  for (const Allocation::OnGpu& held : allocation.gpus) {
    std::erase_if(residents_[first_gpu_[held.node] + held.gpu], [&](const Resident& one) { return one.job == job; });
  }
}

std::vector<JobId> Cluster::neighbours(JobId job, const Allocation& allocation) const {
  std::vector<JobId> others;
  if (workload_.job(job).trace == none) return others;
  for (const Allocation::OnGpu& held : allocation.gpus) {
    for (const Resident& resident : residents(held.node, held.gpu)) {
      if (resident.job != job) others.push_back(resident.job);
    }
  }
  return others;
}

/// A job goes at the pace of its slowest GPU and node.
double Cluster::slowdown_of(JobId job, const Allocation& allocation) {
  double slowest = 0;
  for (const Allocation::OnNode& held : allocation.nodes) slowest = std::max(slowest, slowness_[held.node]);
  if (workload_.job(job).trace == none) return slowest;
  for (const Allocation::OnGpu& held : allocation.gpus) {
    const std::span<const Resident> all = residents(held.node, held.gpu);
    const auto own = std::ranges::find(all, job, &Resident::job);
    if (own == all.end()) continue;
    std::vector<Slowdowns::Kind> mix;
    for (const Resident& resident : all) mix.push_back(resident.kind);
    slowest = std::max(slowest, slowness_[held.node] * slowdowns_.of(own->kind, std::move(mix)));
  }
  return slowest;
}

LogTime Cluster::work_left(const Run& run) const {
  if (run.end <= now_) return {};
  return std::max(LogTime{}, run.work_left - stretched(now_ - run.since, 1 / run.slowdown));
}

LogTime Cluster::expected_end_at(double slowdown, JobId job, LogTime work_left) const {
  return now_ + stretched(work_left + workload_.estimate(job) - workload_.job(job).run_time, slowdown);
}

void Cluster::set_speed(JobId job, Run& run, double slowdown) {
  run.since = now_;
  run.slowdown = slowdown;
  run.end = now_ + stretched(run.work_left, slowdown);
  run.expected_end = expected_end_at(slowdown, job, run.work_left);
  ends_.emplace(run.end, job);
  add_holdings(job, run);
}

void Cluster::update_speed(JobId job) {
  Run& run = runs_.at(job);
  const double slowdown = slowdown_of(job, run.allocation);
  if (slowdown == run.slowdown) return;
  remove_holdings(job, run);
  run.work_left = work_left(run);
  set_speed(job, run, slowdown);
}

void Cluster::add_holdings(JobId job, const Run& run) {
  const Request& request = workload_.shape(job).request;
  for (const auto& [node, parts] : run.allocation.nodes) {
    Holding holding{run.expected_end, {request.memory.count * parts}, job, parts, request.milli_cpus * parts};
    for (const Allocation::OnGpu& held : gpus_on(run.allocation, node)) holding.gpu_share += held.share;
    std::vector<Holding>& all = holdings_[node];
    all.insert(std::ranges::upper_bound(all, run.expected_end, {}, &Holding::expected_end), holding);
    note_change(node);
  }
}

void Cluster::remove_holdings(JobId job, const Run& run) {
  for (const Allocation::OnNode& held : run.allocation.nodes) {
    std::vector<Holding>& all = holdings_[held.node];
    const auto first = std::ranges::lower_bound(all, run.expected_end, {}, &Holding::expected_end);
    all.erase(std::ranges::find(first, all.end(), job, &Holding::job));
    note_change(held.node);
  }
}

void Cluster::note_change(std::uint32_t node) {
  for (NodeSet* watcher : watchers_) watcher->add(node);
}

}  // namespace gpuvp::platform::cluster
