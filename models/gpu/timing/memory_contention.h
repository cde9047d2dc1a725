#pragma once

#include <span>

#include "models/gpu/description.h"
#include "models/gpu/kernel_cost.h"

namespace gpuvp::models {

/// How one kernel's blocks load the memory system and depend on it.
///
/// The more traffic there is, the longer each access takes, and every block slows by the part of its time that it
/// spends waiting for memory. Latency settles where the traffic that causes it equals the traffic that it allows.
/// So kernels contend before the bandwidth is used up, and one that is bound by memory loses little with fewer SMs.
///
/// A latency is given here as a multiple of that on a quiet card.
struct MemoryDemand {
  double traffic = 0;  ///< alone, as a share of the card's bandwidth
  double waiting = 0;  ///< the share of a block's time that is memory latency, on a quiet card
  double latency_alone = 1;
  double top_speed = 1;  ///< of a block, against its speed alone, at which its SM's own link to memory is full
};

/// `room_share` is how much of all the SMs' room the kernel fills when it is alone.
MemoryDemand memory_demand(const GpuDescription& gpu, const KernelCost& cost, double room_share);

/// A kernel that is on the SMs.
struct MemoryUser {
  MemoryDemand demand;
  double blocks = 1;       ///< how many it runs, as a share of those that it runs alone
  double speed_limit = 1;  ///< at least 1
  double speed = 1;        ///< the answer: of each block, against its speed alone
};

/// Sets the speeds of kernels that together have `bandwidth_share` of the card's memory system. Returns the latency.
double share_memory(std::span<MemoryUser> users, double bandwidth_share);

}  // namespace gpuvp::models
