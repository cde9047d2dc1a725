#include "models/gpu/timing/memory_contention.h"

#include <algorithm>
#include <cmath>

namespace gpuvp::models {
namespace {

// "Ease" is the latency of a quiet memory system over its latency now: 1 when idle, and near 0 when swamped.

double traffic_at(double ease) { return 1 - std::pow(ease, 3.0); }
double traffic_slope(double ease) { return -3.0 * std::pow(ease, 3.0 - 1); }
double ease_at(double traffic) { return std::max(1 / 7.0, std::pow(1 - traffic, 1 / 3.0)); }

double stretch(double waiting, double ease) { return 1 - waiting + waiting / ease; }

struct ClassDemand {
  double traffic;
  double waiting;
};

ClassDemand typical_demand(KernelClass kind) {
  switch (kind) {
    case KernelClass::matrix_product:
      return {0.3, 0.3};
    case KernelClass::streaming:
      return {1, 1};
    case KernelClass::elementwise:
      return {0.55, 0.45};
    case KernelClass::reduction:
      return {0.7, 0.5};
    case KernelClass::other:
      break;
  }
  return {0.55, 0.45};
}

double speed_at(const MemoryUser& user, double ease) {
  return std::min(user.speed_limit, user.demand.stretch_alone / stretch(user.demand.waiting, ease));
}

}  // namespace

MemoryDemand memory_demand(const GpuDescription& gpu, const KernelCost& cost, double room_share) {
  const double seconds = to_seconds(std::max(cost.duration, Time{1}));
  // A kernel's first microseconds go to fetching its code and first operands: all latency, and no traffic to speak of.
  const double starting = std::min(1.0, 2 * to_seconds(gpu.empty_kernel) / seconds);
  ClassDemand demand = typical_demand(cost.kind);
  if (cost.dram_traffic) {
    demand.traffic = std::min(1.0, to_seconds(gpu.memory_bandwidth.time_of(*cost.dram_traffic)) / seconds);
    demand.waiting = demand.traffic;
  } else {
    demand.traffic *= (1 - starting) * std::min(1.0, room_share * 2);
  }
  demand.waiting += starting * (0.8 - demand.waiting);

  const double ease = ease_at(demand.traffic);
  const double traffic = traffic_at(ease);
  const double sms = static_cast<double>(std::min<std::uint64_t>(cost.shape.blocks, gpu.sms));
  const double links = 1 * sms * gpu.sm_memory_bandwidth.bytes_per_second / gpu.memory_bandwidth.bytes_per_second;
  return {traffic, demand.waiting, stretch(demand.waiting, ease), traffic > 0 ? std::max(1.0, links / traffic) : 1};
}

void share_memory(std::span<MemoryUser> users, double bandwidth_share) {
  double low = 0, high = 1;
  for (int round = 0; round < 14; ++round) {
    const double ease = (low + high) / 2;
    double wanted = 0;
    for (const MemoryUser& user : users) wanted += user.demand.traffic * user.blocks * speed_at(user, ease);
    (wanted > bandwidth_share * traffic_at(ease) ? high : low) = ease;
  }
  (void)traffic_slope;
  for (MemoryUser& user : users) user.speed = speed_at(user, high);
}

}  // namespace gpuvp::models
