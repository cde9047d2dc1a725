#include "models/gpu/timing/memory_contention.h"

#include <algorithm>
#include <cmath>

// Below, "ease" is 1 / latency. The memory system carries a traffic of 1 - ease^2.

namespace gpuvp::models {
namespace {

/// That of a kernel that does nothing but stream: all its requests in flight, over what the card serves meanwhile.
constexpr double highest_latency_alone = 7;
/// A kernel's first microseconds go to fetching its code and first operands, one after the other. In units of
/// `empty_kernel`, this is how long it makes no traffic to speak of, and how long it mostly waits.
constexpr double quiet_start = 1.5;
constexpr double waiting_start = 4.5;
constexpr double waiting_at_start = 0.9;
/// The share of the SMs' room that a kernel has to fill to reach its class's traffic.
constexpr double saturating_room = 0.5;

/// From how each class's kernels slow on half of an H100's SMs, alone and beside a streaming kernel.
MemoryDemand typical_demand(KernelClass kind) {
  switch (kind) {
    case KernelClass::attention:
      return {.traffic = 0.2, .waiting = 0.15};
    case KernelClass::matrix_product:
      return {.traffic = 0.4, .waiting = 0.45};
    case KernelClass::reduction:
      return {.traffic = 0.8, .waiting = 0.7};
    case KernelClass::streaming:
      return {.traffic = 1, .waiting = 1};
    case KernelClass::elementwise:
    case KernelClass::other:
      break;
  }
  return {.traffic = 0.6, .waiting = 0.6};
}

struct Speed {
  double value = 0;
  double slope = 0;  ///< with ease
};

Speed speed_at(const MemoryUser& user, double ease) {
  const double waiting = user.demand.waiting;
  const double time_alone = 1 - waiting + waiting * user.demand.latency_alone;
  const double per_time = 1 / (waiting + (1 - waiting) * ease);
  const double speed = time_alone * ease * per_time;
  return speed < user.speed_limit ? Speed{speed, time_alone * waiting * per_time * per_time} : Speed{user.speed_limit};
}

}  // namespace

MemoryDemand memory_demand(const GpuDescription& gpu, const KernelCost& cost, double room_share) {
  const double seconds = to_seconds(std::max(cost.duration, Time{1}));
  const double brevity = to_seconds(gpu.empty_kernel) / seconds;
  MemoryDemand demand = typical_demand(cost.kind);
  if (cost.dram_traffic) {
    demand.waiting = demand.traffic = std::min(
        1.0, static_cast<double>(cost.dram_traffic->count) / (gpu.memory_bandwidth.bytes_per_second * seconds));
  } else {
    demand.traffic *= std::max(0.0, 1 - quiet_start * brevity) * std::min(1.0, room_share / saturating_room);
  }
  demand.waiting += std::min(1.0, waiting_start * brevity) * (waiting_at_start - demand.waiting);

  const double ease = std::max(1 / highest_latency_alone, std::sqrt(1 - demand.traffic));
  demand.latency_alone = 1 / ease;
  demand.traffic = 1 - ease * ease;
  if (demand.traffic > 0) {
    const auto sms = static_cast<double>(std::min<std::uint64_t>(cost.shape.blocks, gpu.sms));
    const double links = sms * gpu.sm_memory_bandwidth.bytes_per_second;
    demand.top_speed = std::max(1.0, links / (demand.traffic * gpu.memory_bandwidth.bytes_per_second));
  }
  return demand;
}

double share_memory(std::span<MemoryUser> users, double bandwidth_share) {
  // The traffic wanted is concave in ease. So each round, which solves for its tangent, comes nearer from below.
  constexpr int most_rounds = 8;
  double ease = 0.001;
  for (int round = 0; round < most_rounds; ++round) {
    double wanted = 0;
    double slope = 0;
    for (const MemoryUser& user : users) {
      const double traffic = user.demand.traffic * user.blocks / bandwidth_share;
      const Speed speed = speed_at(user, ease);
      wanted += traffic * speed.value;
      slope += traffic * speed.slope;
    }
    const double spare = std::max(0.0, 1 - wanted + slope * ease);
    const double next = std::max(ease, std::sqrt(slope * slope / 4 + spare) - slope / 2);
    const bool settled = next < ease * 1.02;
    ease = next;
    if (settled) break;
  }
  for (MemoryUser& user : users) user.speed = speed_at(user, ease).value;
  return 1 / ease;
}

}  // namespace gpuvp::models
