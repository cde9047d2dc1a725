#pragma once

#include <span>
#include <vector>

#include "gpu_bridge/cpu/counting/watcher.h"

namespace gpuvp::bridge::cpu::counting {

/// How the traced requests of one instruction fared in the L1 cache.
struct CacheOutcome {
  u64 requests = 0;
  u64 slow_requests = 0;  ///< that missed, or found a sector that another warp had only just asked for
  u64 lines = 0, missed_lines = 0;
  u64 sectors = 0, missed_sectors = 0;
};

struct WatchedLaunch {
  const KernelCosts& costs;
  const Launch& launch;
  std::span<const double> executions;  ///< of each memory instruction, in all blocks
};

/// Plays the traces in the order that an SM would: resident blocks side by side, and their warps in turn. Sets the
/// footprint and the busiest atomic queue in `counters`, and returns an outcome for each memory instruction.
std::vector<CacheOutcome> walk_through_cache(const WatchedLaunch& launch, Watcher& watcher, KernelCounters& counters);

}  // namespace gpuvp::bridge::cpu::counting
