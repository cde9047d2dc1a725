#include "platform/cluster/model/usage_meter.h"

#include <algorithm>
#include <cmath>

namespace gpuvp::platform::cluster {
namespace {

constexpr std::int64_t million = 1'000'000;

void add_to(Usage& sum, const Usage& usage, double weight) {
  for (const auto field : {&Usage::gpus, &Usage::allocated_gpus, &Usage::fragmented_gpus, &Usage::cpus,
                           &Usage::allocated_cpus, &Usage::running_jobs, &Usage::waiting_jobs}) {
    sum.*field += weight * usage.*field;
  }
}

}  // namespace

UsageMeter::UsageMeter(const Workload& workload, Cluster& cluster)
    : cluster_(cluster),
      fragmentation_(workload, Fragmentation::Counting::gpu_jobs),
      changed_(cluster.free().size()),
      by_node_(cluster.free().size()) {
  for (std::uint32_t node = 0; node < by_node_.size(); ++node) changed_.add(node);
  cluster.watch(changed_);
}

Usage UsageMeter::read(std::size_t waiting_jobs) {
  const Inventory& free = cluster_.free();
  for (const std::uint32_t node : changed_) {
    const Node& hardware = cluster_.nodes()[node];
    Amounts amounts;
    if (free[node].is_up) {
      amounts = {hardware.gpus * million, std::llround(fragmentation_.of(free[node]) * million),
                 hardware.milli_cpus * (million / whole)};
    }
    total_.gpus += amounts.gpus - by_node_[node].gpus;
    total_.fragmented_gpus += amounts.fragmented_gpus - by_node_[node].fragmented_gpus;
    total_.cpus += amounts.cpus - by_node_[node].cpus;
    by_node_[node] = amounts;
  }
  changed_.clear();
  const auto units = [](std::int64_t millionths) { return static_cast<double>(millionths) / million; };
  return {.gpus = units(total_.gpus),
          .allocated_gpus = units(total_.gpus - free.free_gpus() * (million / whole)),
          .fragmented_gpus = units(total_.fragmented_gpus),
          .cpus = units(total_.cpus),
          .allocated_cpus = units(total_.cpus - free.free_cpus() * (million / whole)),
          .running_jobs = static_cast<double>(cluster_.running_jobs()),
          .waiting_jobs = static_cast<double>(waiting_jobs)};
}

void UsageSeries::extend_to(LogTime time, const Usage& usage) {
  for (; time > span_ * std::int64_t{Outcome::most_samples}; span_ *= 2) {
    std::vector<Usage> halved((sums_.size() + 1) / 2);
    for (std::size_t index = 0; index < sums_.size(); ++index) add_to(halved[index / 2], sums_[index], 1);
    sums_ = std::move(halved);
  }
  while (end_ < time) {
    const std::int64_t index = end_ / span_;
    const LogTime until = std::min(time, span_ * (index + 1));
    sums_.resize(index + 1);
    add_to(sums_.back(), usage, seconds_of(until - end_));
    end_ = until;
  }
}

std::vector<Sample> UsageSeries::samples() const {
  std::vector<Sample> samples;
  for (LogTime start{}; const Usage& sum : sums_) {
    samples.push_back({.start = start});
    add_to(samples.back().usage, sum, 1 / seconds_of(std::min(span_, end_ - start)));
    start += span_;
  }
  return samples;
}

Usage UsageSeries::mean() const {
  Usage mean;
  for (const Usage& sum : sums_) add_to(mean, sum, 1 / seconds_of(end_));
  return mean;
}

}  // namespace gpuvp::platform::cluster
